/* Threads that hold back for the sake of speed must still come to every task and job.
 *
 * Bounds and method: as in jobs.cpp, with one caller, up to two workers and up to seven tasks.
 */
#include "pool.hpp"

#include <algorithm>

namespace
{

/* An owner falls silent after some of its spawns, and after the last. Its thieves are idle workers,
 * or else a waiter, which has a last pass before it sleeps. They may be made to let the tasks age,
 * or to keep off for an invitation that nobody follows. */
struct patient_thief_meets_a_silent_owner : pool_scenario {
    work parent;
    work tasks[CHUNK_SLOTS + 2]; /* the last two may be hidden */
    bool thief_is_waiter = model::random(2);

    patient_thief_meets_a_silent_owner()
    {
        prestarted = thief_is_waiter ? 1 : 1 + model::random(3);
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
        model::os.has_membarrier = model::random(8) != 0;
        parent.body = [this] { spawn_all(); };
        for (work &task : tasks)
            task.body = [] {
                if (this_thread.current->victim.reserved_until > 0)
                    MODEL_REACHED("a thief invites another");
            };
    }

    void spawn_all()
    {
        struct victim *self = &this_thread.current->victim;
        STORE(self->last_stolen, static_cast<uint8_t>(model::random(3)), RELAXED);
        for (work &task : tasks) {
            task.spawn();
            if (model::random(2) == 0) {
                task.started.await();
                maybe_settle();
            }
        }
        for (work &task : tasks)
            task.started.await();
        if (self->age.shared_from > 0)
            MODEL_REACHED("a thief lets a task age");
        for (work &task : tasks)
            task.sync();
    }

    void use(unsigned) override
    {
        if (!thief_is_waiter)
            return visit(parent.body);
        parent.spawn();
        parent.started.await();
        parent.sync();
    }
};
MODEL(patient_thief_meets_a_silent_owner, 5, 2000);

/* The only worker always has another job, until it has taken every task of a silent owner (P12). */
struct tasks_get_through_a_stream_of_jobs : pool_scenario {
    static constexpr unsigned most_jobs = 400; /* about a hundred times LONGEST_GAP */

    work tasks[CHUNK_SLOTS + 2]; /* the last two may be hidden */
    event all_spawned;
    unsigned jobs = 0;
    bool pass_is_called_for = false;
    unsigned searches_before = 0;

    tasks_get_through_a_stream_of_jobs()
    {
        prestarted = 1;
        threads = clients + prestarted;
    }

    void queue_job()
    {
        auto run = [](void *self) {
            static_cast<tasks_get_through_a_stream_of_jobs *>(self)->job();
            return 0;
        };
        struct offer offer = {PERMIT_ANY, SKUA_NORMAL};
        MODEL_CHECK(sched_offer(sched, {run, this}, &offer) == SKUA_OK);
    }

    void job()
    {
        all_spawned.await();
        MODEL_CHECK(++jobs < most_jobs);
        const consumer &self = worker_of(this_thread.current)->consumer;
        MODEL_CHECK(self.has_job && !self.has_idle_permit);
        if (std::all_of(tasks, std::end(tasks), [](work &task) { return task.started.happened; }))
            return;
        if (pass_is_called_for && searches == searches_before)
            MODEL_REACHED("a worker skips its pass between two jobs");
        queue_job();
        pass_is_called_for = idle_forking(&sched->idle) != 0;
        searches_before = searches;
    }

    void use(unsigned) override
    {
        queue_job();
        visit([this] {
            for (work &task : tasks)
                task.spawn();
            all_spawned.raise();
            for (work &task : tasks)
                task.started.await();
            for (work &task : tasks)
                task.sync();
        });
        await_idle();
    }
};
MODEL(tasks_get_through_a_stream_of_jobs, 5, 1000);

/* Jobs come singly, and the last is followed by a task. The seam draws each thread's CPU. */
struct work_meets_an_early_sleeper : pool_scenario {
    work jobs[4];
    work task;
    int64_t job_ended_at = 0;

    work_meets_an_early_sleeper()
    {
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 64 * MICROSECOND;
        for (work &job : jobs)
            job.body = [this] { job_ended_at = model::os.now; };
    }

    void use(unsigned) override
    {
        for (work &job : jobs) {
            MODEL_CHECK(admit(job) == SKUA_OK);
            job.finished.await();
            model::random(2) ? stall() : dally(16);
            if (idle_sleepers(sched->idle.word) > 0 &&
                model::os.now - job_ended_at < config.spin_ns)
                MODEL_REACHED("a worker sleeps before its spin time is up");
        }
        task.spawn();
        task.started.await();
        task.sync();
    }
};
MODEL(work_meets_an_early_sleeper, 5, 1000);

} // namespace
