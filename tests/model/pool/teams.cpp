/* Loops and groups: src/sched/teams, and the loops and groups of src/parallel, on the whole
 * scheduler.
 *
 * Bounds and method: as in jobs.cpp, with up to three workers, eight items and two jobs.
 */
#include "pool.hpp"

extern "C" {
#include "parallel/grain.h"
#include "parallel/group.h"
#include "parallel/loop.h"
#include "parallel/shared_loop.h"
}

namespace
{

constexpr unsigned max_items = 8;

/* The indices of a loop or the tasks of a group. Some queue a job, which calls the helpers away.
 * One may block until all the others have started, so that work left behind is a deadlock. */
struct team_scenario : pool_scenario {
    work items[max_items];
    work jobs[2];
    unsigned count = 2 + model::random(max_items - 1);
    unsigned blocker = model::random(2) == 0 ? 0 : model::random(2 * count);
    unsigned jobs_queued = 0;
    bool has_helped[model::max_threads] = {};
    bool was_called_away[model::max_threads] = {};

    team_scenario()
    {
        prestarted = 1 + model::random(3);
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
        for (work &job : jobs)
            job.body = [this] {
                was_called_away[model::thread_index()] = has_helped[model::thread_index()];
            };
    }

    /* True on a helper that has run a job since an earlier item. */
    bool carry_on(unsigned index)
    {
        model::step();
        if (jobs_queued < 2 && model::random(3) == 0)
            MODEL_CHECK(enqueue(jobs[jobs_queued++]) == SKUA_OK);
        if (index == blocker)
            for (unsigned i = 0; i < count; i++)
                items[i].started.await();
        else if (model::random(8) == 0)
            stall();
        has_helped[model::thread_index()] = true;
        return was_called_away[model::thread_index()];
    }

    void check_results(bool all_must_run)
    {
        for (unsigned i = 0; i < count; i++) {
            MODEL_CHECK(items[i].finished.happened == (all_must_run || items[i].started.happened));
            model::reads(&items[i].result);
        }
    }

    void await_jobs()
    {
        for (unsigned i = 0; i < jobs_queued; i++)
            jobs[i].finished.await();
    }
};

/* --- Loops --- */

struct loop_runs_each_index_once : team_scenario {
    static constexpr int failure = 7;

    struct participant {
        bool is_held;
        unsigned last_holder; /* plus one */
        char scratch;
    } participants[model::max_threads] = {};

    loop_spec spec = {};
    unsigned failing = max_items;

    loop_runs_each_index_once()
    {
        spec.body = run_piece;
        spec.arg = this;
        spec.identity = model::random(UINT32_MAX); /* of unknown cost, so pieces are one item */
        spec.options.max_participants = model::random(2) == 0 ? 0 : 2 + model::random(2);
    }

    static int run_piece(size_t begin, size_t end, size_t index, void *arg)
    {
        auto &self = *static_cast<loop_runs_each_index_once *>(arg);
        MODEL_CHECK(begin < end && end <= self.count);
        size_t cap = self.spec.options.max_participants;
        MODEL_CHECK(index < (cap > 0 ? cap : loop_participants(self.sched, 0)));
        MODEL_CHECK(!stop_is_raised(thread_stop()) || self.failing < self.count);
        MODEL_CHECK((index == 0) == (model::thread_index() == 0));
        participant &participant = self.participants[index];
        if (index > 0 && worker_of(this_thread.current)->home.adopted == index)
            MODEL_REACHED("a worker adopts a home");
        MODEL_CHECK(!participant.is_held);
        if (participant.last_holder && participant.last_holder != 1 + model::thread_index())
            MODEL_REACHED("a participant index changes hands");
        participant.is_held = true;
        participant.last_holder = 1 + model::thread_index();
        model::writes(&participant.scratch);
        for (size_t i = begin; i < end; i++)
            self.items[i].run();
        participant.is_held = false;
        return begin <= self.failing && self.failing < end ? failure : 0;
    }

    void run_loop()
    {
        for (unsigned i = 0; i < count; i++) {
            items[i] = {};
            items[i].body = [this, i] {
                if (carry_on(i))
                    MODEL_REACHED("a helper comes back to a loop from a job");
            };
            model::writes(&items[i].argument);
        }
        spec.end = count;
        MODEL_CHECK(loop_run(sched, &spec) == (failing < count ? failure : 0));
        check_results(failing >= count);
        for (participant &each : participants) {
            model::writes(&each.scratch);
            each.last_holder = 0;
        }
    }

    void use(unsigned) override
    {
        run_loop();
        await_jobs();
    }
};
MODEL(loop_runs_each_index_once, 5, 4000);

/* Loops follow each other in one team record, so searchers may be left over from the last, and its
 * shares may be outgrown. Each but the last may end early, or be expected to take any time. */
struct loops_share_their_participants : loop_runs_each_index_once {
    void use(unsigned) override
    {
        unsigned last_blocker = blocker;
        unsigned last_count = count;
        blocker = max_items;
        for (unsigned loops = 1 + model::random(2); loops > 0; loops--) {
            count = 2 + model::random(max_items - 1);
            failing = model::random(3 * count);
            struct estimate unknown = grain_estimate(++spec.identity, count);
            if (model::random(4) != 0)
                grain_correct(&unknown, 1 + model::random(8 * HAND_OVER_NS), false);
            run_loop();
        }

        blocker = last_blocker;
        count = last_count;
        failing = max_items;
        spec.identity++;
        run_loop();
        await_jobs();
    }
};
MODEL(loops_share_their_participants, 5, 2500);

/* A loop has fewer homes than threads, and each item waits for the next. So every range must be
 * found and split, also by a thread that has looked just before, or has gone to sleep (H4). */
struct every_range_is_found : loop_runs_each_index_once {
    every_range_is_found()
    {
        prestarted = 2 + model::random(2);
        threads = clients + prestarted;
        config.core_threads = config.max_threads = threads;
        model::allow_early_seq_cst_loads();
        spec.options.max_participants = 0;
        spec.end = count = threads + model::random(3);
        for (unsigned i = count - threads; i < count; i++)
            items[i].body = [this] {
                for (unsigned other = count - threads; other < count; other++)
                    items[other].started.await();
            };
    }

    void use(unsigned) override
    {
        struct loop loop = {sched, &spec, {1, count}, threads, threads};
        loop.progress_due = NEVER;
        struct estimate unknown = {};
        MODEL_CHECK(shared_loop_run(&loop, 1 + model::random(threads), &unknown));
        check_results(true);
    }
};
MODEL(every_range_is_found, 5, 3000);

/* A loop admits one helper, so it shows no work while that is there. The caller's first item waits
 * for its second, which the helper must come back for (I5). */
struct full_loop_is_found_again : loop_runs_each_index_once {
    full_loop_is_found_again()
    {
        prestarted = 1 + model::random(2);
        threads = clients + prestarted;
        config.core_threads = config.max_threads = 3;
        spec.options.max_participants = 2;
        spec.end = count = 4;
        items[0].body = [this] { items[1].started.await(); };
        items[3].body = [this] { wake_recheck_active(sched, ALL_ACTIVE_BITS); };
    }

    void use(unsigned) override
    {
        MODEL_CHECK(loop_run(sched, &spec) == 0);
        check_results(true);
    }
};
MODEL(full_loop_is_found_again, 5, 1000);

/* --- Groups --- */

/* Each task is spawned by the owner, by an earlier task, or by a thread that borrows a
 * participant. */
struct group_runs_each_task_once : team_scenario {
    static constexpr unsigned by_owner = max_items;
    static constexpr unsigned by_outsider = max_items + 1;

    skua_group *group = nullptr;
    ATOMIC(bool) opened = false;
    unsigned spawner[max_items];

    group_runs_each_task_once()
    {
        count = count < 6 ? count : 6;
        clients = 1 + (model::random(3) == 0);
        threads = clients + prestarted;
        for (unsigned i = 0; i < count; i++) {
            spawner[i] = i > 0 && model::random(2) == 0 ? model::random(i)
                                                        : by_owner + model::random(clients);
            items[i].body = [this, i] {
                spawn_those_of(i);
                if (carry_on(i))
                    MODEL_REACHED("a helper comes back to a group from a job");
            };
        }
    }

    void spawn_those_of(unsigned parent)
    {
        for (unsigned i = 0; i < count; i++)
            if (spawner[i] == parent)
                skua_group_spawn(group, work::run_job, items[i].as_job().arg, 0);
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            acquire(opened);
            spawn_those_of(by_outsider);
            return;
        }
        group = group_create(sched, nullptr, {});
        publish(opened);
        spawn_those_of(by_owner);
        await_last_use();
        if (blocker >= count && model::random(2) == 0)
            for (unsigned i = 0; i < count; i++)
                items[i].started.await(); /* a silent owner (P2) */
        MODEL_CHECK(skua_group_wait(group, nullptr) == SKUA_OK);
        check_results(true);
        skua_group_destroy(group);
        await_jobs();
    }
};
MODEL(group_runs_each_task_once, 5, 4000);

/* An outsider adds a participant and spawns, just as the only helper runs out of tasks (T1). */
struct new_participant_meets_a_withdrawal : pool_scenario {
    work tasks[2];
    skua_group *group = nullptr;
    ATOMIC(bool) opened = false;
    event spawned;

    new_participant_meets_a_withdrawal()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        model::allow_early_seq_cst_loads();
        model::os.has_membarrier = false; /* a forced offer would order the two threads */
        tasks[0].body = [this] { spawned.await(); };
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            acquire(opened);
            tasks[0].started.await();
            skua_group_spawn(group, work::run_job, tasks[1].as_job().arg, 0);
            spawned.raise();
            return;
        }
        group = group_create(sched, nullptr, {});
        publish(opened);
        skua_group_spawn(group, work::run_job, tasks[0].as_job().arg, 0);
        await_last_use();
        tasks[1].started.await();
        skua_group_destroy(group);
    }
};
MODEL(new_participant_meets_a_withdrawal, 5, 2000);

/* Groups share the nodes of a context's tree. Helpers clear flags while a silent owner and an
 * outsider set them, and groups are freed under searchers. No task may be stranded (T4). */
struct flags_hide_no_group : pool_scenario {
    static constexpr unsigned group_count = 5;

    skua_group *groups[group_count] = {};
    work tasks[2][3];
    ATOMIC(bool) opened = false;

    flags_hide_no_group()
    {
        clients = 2;
        prestarted = 1 + model::random(2);
        threads = clients + prestarted;
        config.core_threads = config.max_threads = prestarted + 1;
    }

    void spawn_and_await(unsigned me)
    {
        for (work &task : tasks[me]) {
            skua_group *group = groups[1 + model::random(group_count - 1)];
            skua_group_spawn(group, work::run_job, task.as_job().arg, 0);
            if (model::random(2) == 0)
                task.finished.await();
            dally(12);
        }
        for (work &task : tasks[me])
            task.finished.await();
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            acquire(opened);
            spawn_and_await(me);
            return;
        }
        for (skua_group *&group : groups)
            MODEL_CHECK((group = group_create(sched, nullptr, {})));
        publish(opened);
        spawn_and_await(me);
        await_last_use();

        work last;
        unsigned kept = model::random(group_count);
        skua_group_spawn(groups[kept], work::run_job, last.as_job().arg, 0);
        for (unsigned i = 0; i < group_count; i++)
            if (i != kept)
                skua_group_destroy(groups[i]);
        last.finished.await();
        skua_group_destroy(groups[kept]);
    }
};
MODEL(flags_hide_no_group, 5, 3000);

/* The only worker has stolen a task, and clears a flag in it just as an outsider sets another. The
 * outsider's task is left to the waiter, which may have looked at that moment (P4). */
struct flags_hide_no_group_from_a_waiter : pool_scenario {
    static constexpr unsigned group_count = 3; /* the last two share a node */

    skua_group *groups[group_count] = {};
    work parent;
    work tasks[2];
    ATOMIC(bool) opened = false;
    ATOMIC(bool) spawned = false;
    event may_sync;

    flags_hide_no_group_from_a_waiter()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 0;
        tasks[0].body = [this] {
            publish(opened);
            may_sync.raise();
        };
        parent.body = [this] {
            for (skua_group *&group : groups)
                MODEL_CHECK((group = group_create(sched, nullptr, {})));
            spawn(tasks[0]);
            MODEL_CHECK(skua_group_wait(groups[1], nullptr) == SKUA_OK);
            tasks[1].finished.await();
            acquire(spawned);
            for (skua_group *group : groups)
                skua_group_destroy(group);
        };
    }

    void spawn(work &task)
    {
        skua_group_spawn(groups[1 + (&task - tasks)], work::run_job, task.as_job().arg, 0);
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            acquire(opened);
            dally(24);
            spawn(tasks[1]);
            publish(spawned);
            return;
        }
        parent.spawn();
        may_sync.await();
        dally(48);
        parent.sync();
    }
};
MODEL(flags_hide_no_group_from_a_waiter, 5, 6000);

/* A searcher that has seen a flag is held up, while that team is freed and a new one takes its
 * place in the tree (T3). */
struct places_change_hands : pool_scenario {
    work tasks[4];

    places_change_hands()
    {
        prestarted = 1;
        threads = clients + prestarted + 1; /* and the reaper */
    }

    void use(unsigned) override
    {
        visit([this] {
            for (work &task : tasks) {
                skua_group *groups[3] = {}; /* the last is not kept as a spare */
                for (skua_group *&group : groups)
                    MODEL_CHECK((group = group_create(sched, nullptr, {})));
                dally(24);
                skua_group_spawn(groups[2], work::run_job, task.as_job().arg, 0);
                dally(24);
                for (skua_group *group : groups)
                    skua_group_destroy(group);
                MODEL_CHECK(task.finished.happened);
            }
        });
    }
};
MODEL(places_change_hands, 5, 1000);

} // namespace
