/* Parking and waking for jobs, with the whole of the shipped src/sched and src/deque.
 *
 * Bounds: five threads, of which one or two are callers and the others are workers or the reaper.
 * Up to four jobs. Each run creates, shuts down and frees its pool. A
 * thread may be stalled before any atomic operation until all the others sleep. Schedules and stale
 * reads are sampled, not enumerated.
 *
 * Callers and work block, outside the library, until some other work has started. So a lost wake-up
 * is a deadlock, and endless spinning is a livelock.
 */
#include "pool.hpp"

extern "C" {
#include "sched/workers/blocking.h"
}

namespace
{

/* Each job needs the other to start, so both workers must come (I1, I2). The pool is destroyed as
 * soon as they have run, perhaps before the second producer has returned. */
struct jobs_wake_two_sleepers : pool_scenario {
    work jobs[2];

    jobs_wake_two_sleepers()
    {
        clients = 2;
        config.queue_capacity = model::random(2) ? 2 : SKUA_UNBOUNDED;
        jobs[0].body = [this] { jobs[1].started.await(); };
        jobs[1].body = [this] { jobs[0].started.await(); };
        for (work &job : jobs) /* the first of another priority makes the other queues */
            if (model::random(2) == 0)
                job.priority = model::random(2) ? SKUA_LOW : SKUA_URGENT;
    }

    void use(unsigned me) override
    {
        if (model::random(4) == 0) {
            stall();
            priorities_have_items(
                &sched->injector->priorities); /* the other producer may have made queues */
        }
        if (idle_sleepers(sched->idle.word) >= 2)
            MODEL_REACHED("a job arrives while two workers sleep");
        MODEL_CHECK(admit(jobs[me]) == SKUA_OK);
    }

    void await_last_use() override
    {
        jobs[0].finished.await();
        if (!returned[1])
            MODEL_REACHED("a pool is destroyed before its producer has returned");
    }
};
MODEL(jobs_wake_two_sleepers, 5, 3000);

/* The second job may make the queues of the other priorities, just as the only worker parks. */
struct job_meets_a_parking_worker : pool_scenario {
    work jobs[2];
    bool overlap = model::random(2);
    event last_is_in;

    job_meets_a_parking_worker()
    {
        config.core_threads = config.max_threads = prestarted = 1;
        config.spin_ns = 0;
        jobs[1].priority = model::random(2) ? SKUA_NORMAL : SKUA_URGENT;
        if (overlap)
            jobs[0].body = [this] { last_is_in.await(); };
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit(jobs[0]) == SKUA_OK);
        (overlap ? jobs[0].started : jobs[0].finished).await();
        MODEL_CHECK(admit(jobs[1]) == SKUA_OK);
        last_is_in.raise();
        jobs[1].finished.await();
        await_idle();
    }
};
MODEL(job_meets_a_parking_worker, 5, 2000);

struct permits_wakes_blocked_producers : pool_scenario {
    work jobs[2][2];

    permits_wakes_blocked_producers()
    {
        clients = 2;
        config.core_threads = config.max_threads = prestarted = 1 + model::random(2);
        config.queue_capacity = model::random(2);
    }

    void use(unsigned me) override
    {
        for (work &job : jobs[me])
            MODEL_CHECK(admit_or_block(job) == SKUA_OK);
        if (sched->injector->producers.parkers)
            MODEL_REACHED("a producer has asked to be woken");
        for (work &job : jobs[me])
            job.finished.await();
    }
};
MODEL(permits_wakes_blocked_producers, 5, 2000);

/* The only worker is busy, so the room must come from a job that is taken out of the queue. */
struct cancelling_wakes_a_blocked_producer : pool_scenario {
    work blocker;
    work victim;
    work job;
    event queue_is_full;
    event job_is_in;

    cancelling_wakes_a_blocked_producer()
    {
        clients = 2;
        config.core_threads = config.max_threads = prestarted = 1;
        config.queue_capacity = 1;
        blocker.body = [this] { job_is_in.await(); };
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            queue_is_full.await();
            MODEL_CHECK(admit_or_block(job) == SKUA_OK);
            job_is_in.raise();
            return;
        }
        MODEL_CHECK(admit(blocker) == SKUA_OK);
        blocker.started.await();
        MODEL_CHECK(admit(victim) == SKUA_OK);
        queue_is_full.raise();
        maybe_settle();
        item entry = victim.as_job();
        MODEL_CHECK(model::random(2) ? remove(victim)
                                     : injector_evict(sched->injector, SKUA_NORMAL, &entry));
    }

    void after() override
    {
        MODEL_CHECK(job.finished.happened && !victim.started.happened);
    }
};
MODEL(cancelling_wakes_a_blocked_producer, 5, 1000);

/* A pool is idle only once its jobs have ended, and whoever waits for that is woken. */
struct idleness_wakes_its_parker : pool_scenario {
    work jobs[2];
    work task;

    idleness_wakes_its_parker()
    {
        clients = 2;
    }

    void use(unsigned me) override
    {
        if (me == 1) { /* so that idle permits are recalled */
            task.spawn();
            maybe_settle();
            task.sync();
            return;
        }
        for (work &job : jobs)
            MODEL_CHECK(admit(job) == SKUA_OK);
        job_reference cancelling;
        job_reference_take(&cancelling, executor);
        bool removed = model::random(2) && remove(jobs[1]);
        job_reference_drop(&cancelling);

        await_idle();
        MODEL_CHECK(jobs[0].finished.happened && jobs[1].finished.happened != removed);
        for (work &job : jobs)
            model::reads(&job.result);
    }
};
MODEL(idleness_wakes_its_parker, 5, 2000);

/* A hand-off pool shrinks and grows again. The last job needs the second worker back. */
struct resizing_meets_submit : pool_scenario {
    work jobs[3];

    resizing_meets_submit()
    {
        clients = 2;
        config.queue_capacity = 0;
        jobs[1].body = [this] {
            if (!regrown.happened)
                MODEL_REACHED("a job runs while its pool is resized");
            last_is_settled.await();
        };
    }

    event regrown;
    event last_is_settled;

    void use(unsigned me) override
    {
        if (me == 0) {
            MODEL_CHECK(resize_pool(sched, 1, 1));
            maybe_settle();
            MODEL_CHECK(resize_pool(sched, 1, 2));
            regrown.raise();
            return;
        }
        for (work &job : jobs) {
            skua_status status = admit_or_block(job);
            MODEL_CHECK(status == SKUA_OK || (status == SKUA_NO_RESOURCES && refused));
            if (status == SKUA_OK)
                job.started.await();
        }
        last_is_settled.raise();
    }
};
MODEL(resizing_meets_submit, 5, 2000);

/* A worker recalls its idle permit in order to steal. It must add it again even if the steal
 * fails. */
struct hand_off_follows_a_steal : pool_scenario {
    work task;
    work jobs[2];

    hand_off_follows_a_steal()
    {
        config.queue_capacity = 0;
        jobs[0].body = [this] { jobs[1].started.await(); };
    }

    void use(unsigned) override
    {
        visit([this] {
            task.spawn();
            for (unsigned turns = model::random(40); turns > 0; turns--)
                model::yield();
            task.sync();
        });
        for (work &job : jobs)
            MODEL_CHECK(admit_or_block(job) == SKUA_OK);
    }
};
MODEL(hand_off_follows_a_steal, 5, 3000);

/* Workers that leave at once, against jobs that keep coming. */
struct last_worker_leaves : pool_scenario {
    work jobs[2][2];

    last_worker_leaves()
    {
        clients = 1 + model::random(2);
        config.core_threads = prestarted = 0;
        config.max_threads = 1 + model::random(2);
        config.queue_capacity = model::random(3);
        config.keep_alive_ns = 0;
        if (model::random(8) == 0)
            threads = clients + 1;
        if (model::random(2) == 0)
            jobs[0][1].limit = PERMIT_OVERDRAWN;
    }

    void use(unsigned me) override
    {
        for (work &job : jobs[me]) {
            skua_status status = admit_or_block(job);
            if (status == SKUA_OK) {
                job.finished.await();
            } else {
                MODEL_CHECK(status == SKUA_NO_RESOURCES && refused && !job.started.happened);
                MODEL_REACHED("a job is refused for want of a thread");
            }
        }
    }
};
MODEL(last_worker_leaves, 5, 3000);

/* A hand-off pool that has no job is never full: its worker is free, or can be replaced (P10). */
struct hand_off_meets_a_leaving_worker : pool_scenario {
    work jobs[3];

    hand_off_meets_a_leaving_worker()
    {
        config.core_threads = prestarted = 0;
        config.max_threads = 1;
        config.queue_capacity = 0;
        config.keep_alive_ns = 0;
    }

    void use(unsigned) override
    {
        for (work &job : jobs) {
            MODEL_CHECK(admit(job) != SKUA_FULL);
            await_idle();
            dally(60);
        }
    }
};
MODEL(hand_off_meets_a_leaving_worker, 5, 1000);

/* Two workers come to hold idle permits while another producer, which needs one, collects. */
struct held_permits_meet_a_collector : pool_scenario {
    work jobs[2];

    held_permits_meet_a_collector()
    {
        clients = 2;
        prestarted = 0;
        config.queue_capacity = 0;
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            consumer gone = {};
            injector_hold_idle_permit(sched->injector, &gone); /* so that there seems to be one */
            enqueue(jobs[1]);
            return;
        }
        dally(20);
        for (unsigned i = 0; i < 2; i++)
            MODEL_CHECK(workers_grow(sched, UP_TO_CORE, {}) == SKUA_OK);
        dally(20);
        MODEL_CHECK(enqueue(jobs[0]) == SKUA_OK);
    }
};
MODEL(held_permits_meet_a_collector, 5, 1500);

/* One idle worker's permit may be posted, and the other's held. Whichever takes the first job, the
 * other must be free for a task, and then for a second job. */
struct hand_off_to_either_idle_worker : pool_scenario {
    work jobs[3];
    work task;

    hand_off_to_either_idle_worker()
    {
        prestarted = 1;
        config.queue_capacity = 0;
        jobs[1].body = [this] { jobs[2].started.await(); };
    }

    void use(unsigned) override
    {
        MODEL_CHECK(enqueue(jobs[0]) == SKUA_OK);
        await_idle();
        MODEL_CHECK(workers_grow(sched, UP_TO_CORE, {}) == SKUA_OK);
        bool forks = model::random(2);
        if (forks)
            jobs[1].body = [this] { fork_and_await_last_job(); };
        MODEL_CHECK(enqueue(jobs[1]) == SKUA_OK);
        if (forks)
            task.finished.await();
        dally(40);
        MODEL_CHECK((forks ? admit_or_block(jobs[2]) : enqueue(jobs[2])) == SKUA_OK);
    }

    void fork_and_await_last_job()
    {
        task.spawn();
        jobs[2].started.await();
        task.sync();
    }
};
MODEL(hand_off_to_either_idle_worker, 5, 2000);

/* Each producer may find the only place taken by the other's start, which then fails. */
struct failed_start_wakes_a_producer : pool_scenario {
    work jobs[2];

    failed_start_wakes_a_producer()
    {
        threads = clients = 2;
        config.core_threads = config.max_threads = 1;
        prestarted = 0;
        config.queue_capacity = 0;
    }

    void use(unsigned me) override
    {
        skua_status status = me == 0 ? admit(jobs[me]) : admit_or_block(jobs[me]);
        MODEL_CHECK(status != SKUA_OK);
    }
};
MODEL(failed_start_wakes_a_producer, 5, 500);

/* The last job needs a thief, whether the workers have left by then or linger. They must all leave
 * once it has ended. */
struct last_job_forks_in_a_closing_pool : pool_scenario {
    work job;
    work task;

    last_job_forks_in_a_closing_pool()
    {
        if (model::random(2) == 0)
            return;
        job.body = [this] {
            maybe_settle();
            if (sched->workers.lingering)
                MODEL_REACHED("a worker lingers in a closing pool");
            task.spawn();
            task.started.await();
            task.sync();
        };
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit(job) == SKUA_OK);
        if (model::random(2) == 0)
            job.started.await();
    }
};
MODEL(last_job_forks_in_a_closing_pool, 5, 1500);

/* A sleeper must notice each change that brings its deadline forward. */
struct parking_worker_meets_new_limits : pool_scenario {
    work job;
    event has_left;
    unsigned change = model::random(4); /* of the maximum, the core, the time-out or its length */

    parking_worker_meets_new_limits()
    {
        config.spin_ns = 0;
        config.hooks.worker_stop = [](void *) {
            static_cast<parking_worker_meets_new_limits &>(self()).has_left.raise();
        };
        config.core_threads = config.max_threads = prestarted = change == 0 ? 2 : 1;
        config.keep_alive_ns = change == 1 || change == 2 ? 0 : SKUA_FOREVER;
        if (change == 3)
            config.core_threads = prestarted = 0;
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit(job) == SKUA_OK);
        job.finished.await();
        dally(60);
        if (change == 0)
            MODEL_CHECK(resize_pool(sched, 1, 1));
        else if (change == 1)
            MODEL_CHECK(resize_pool(sched, 0, 1));
        else
            resize_keep_alive(sched, 0, change == 2);
        has_left.await();
    }
};
MODEL(parking_worker_meets_new_limits, 5, 1500);

/* A job may be left to a newcomer, and enter on its idle permit, before its thread fails to
 * start. */
struct failed_start_wakes_a_sleeper : pool_scenario {
    work job;

    failed_start_wakes_a_sleeper()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        config.queue_capacity = 0;
    }

    void use(unsigned me) override
    {
        if (me == 0) {
            MODEL_CHECK(workers_grow(sched, UP_TO_CORE, {}) == SKUA_NO_RESOURCES);
            return;
        }
        await(sched->injector->producers, [this](parker *) { return enqueue(job) == SKUA_OK; });
        job.finished.await();
    }
};
MODEL(failed_start_wakes_a_sleeper, 5, 1000);

/* A job is refused or has run by the time the pool ends, and a blocked producer is let go. */
struct shutdown_meets_submit : pool_scenario {
    work jobs[3];
    bool accepted[3] = {};

    shutdown_meets_submit()
    {
        clients = 2;
        config.core_threads = prestarted = model::random(2);
        config.max_threads = 1;
        config.queue_capacity = model::random(2);
        for (work &job : jobs)
            job.body = [this] { MODEL_CHECK(!ended); };
        if (model::random(2) == 0)
            jobs[0].body = [this] { closed.await(); };
    }

    event closed;

    void use(unsigned me) override
    {
        if (me == 0) {
            maybe_settle();
            executor_shut_down(executor);
            closed.raise();
            return;
        }
        for (unsigned i = 0; i < 3; i++) {
            skua_status status = admit_or_block(jobs[i]);
            MODEL_CHECK(status == SKUA_OK || status == SKUA_SHUTDOWN);
            accepted[i] = status == SKUA_OK;
        }
    }

    void after() override
    {
        for (unsigned i = 0; i < 3; i++)
            MODEL_CHECK(jobs[i].finished.happened == accepted[i]);
    }
};
MODEL(shutdown_meets_submit, 5, 3000);

/* One thread destroys the pool as soon as it has ended, while another is still shutting it down. */
struct destroy_meets_shutdown : pool_scenario {
    destroy_meets_shutdown()
    {
        clients = 2;
        prestarted = model::random(3);
    }

    void use(unsigned me) override
    {
        if (me == 1)
            executor_shut_down(executor);
    }

    void await_last_use() override
    {
        acquire(ended);
    }
};
MODEL(destroy_meets_shutdown, 5, 1000);

/* There is no worker, whose exit would look for the end once more, or order any memory. */
struct outstanding_job_meets_shutdown : pool_scenario {
    outstanding_job_meets_shutdown()
    {
        clients = 2;
        prestarted = 0;
    }

    /* As a timer does it. */
    void defer_a_job()
    {
        references_add_job(sched, JOB_DEFERRED);
        if (!permits_are_closed(&sched->injector->permits)) {
            stall();
            MODEL_CHECK(!ended);
        }
        with_job_reference([this] { references_drop_job(sched, JOB_DEFERRED); });
    }

    void with_job_reference(std::function<void()> body)
    {
        job_reference own;
        job_reference_take(&own, executor);
        body();
        job_reference_drop(&own);
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            model::random(2) ? defer_a_job() : with_job_reference([this] { maybe_settle(); });
            return;
        }
        for (unsigned turns = model::random(4); turns > 0; turns--)
            model::yield();
        if (model::random(2) == 0)
            await_idle();
        executor_shut_down(executor);
        acquire(ended);
    }
};
MODEL(outstanding_job_meets_shutdown, 5, 3000);

/* The only worker blocks, twice, until a job has run. The first spare may still be leaving when
 * the second is needed (I6). */
struct blocked_worker_gets_a_spare : pool_scenario {
    work blocker;
    work jobs[2];

    blocked_worker_gets_a_spare()
    {
        config.core_threads = config.max_threads = prestarted = 1;
        config.spare_threads = 1;
        config.queue_capacity = model::random(3);
        blocker.body = [this] {
            for (work &job : jobs) {
                maybe_settle();
                blocking_run(await_job, &job);
            }
        };
    }

    static int await_job(void *job)
    {
        static_cast<work *>(job)->finished.await();
        return 0;
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit_or_block(blocker) == SKUA_OK);
        blocker.started.await();
        for (work &job : jobs) {
            maybe_settle();
            MODEL_CHECK(admit_or_block(job) == SKUA_OK);
        }
        blocker.finished.await();
        if (worker_starts > 2)
            MODEL_REACHED("a spare leaves between two blocking regions");
    }
};
MODEL(blocked_worker_gets_a_spare, 5, 2000);

} // namespace
