/* Parking and waking, with the whole of the shipped src/sched and src/deque.
 *
 * Bounds: five threads, of which one or two are callers and the others are workers or the reaper.
 * Up to four jobs, six tasks, or one team. Each run creates, shuts down and frees its pool. A
 * thread may be stalled before any atomic operation until all the others sleep. Schedules and stale
 * reads are sampled, not enumerated.
 *
 * Callers and work block, outside the library, until some other work has started. So a lost wake-up
 * is a deadlock, and endless spinning is a livelock.
 */
#include "pool.hpp"

extern "C" {
#include "sched/fork.h"
#include "sched/team.h"
}

#include <iterator>

slot *skua_find_slot_(void)
{
    return fork_find_slot(pool_scenario::self().sched);
}

namespace
{

/* --- Jobs --- */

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
            if (model::random(4) == 0)
                job.priority = model::random(2) ? SKUA_LOW : SKUA_URGENT;
    }

    void use(unsigned me) override
    {
        if (sched->idle.sleepers && sched->idle.sleepers->next_sleeper)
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

struct room_wakes_blocked_producers : pool_scenario {
    work jobs[2][2];

    room_wakes_blocked_producers()
    {
        clients = 2;
        config.core_threads = config.max_threads = prestarted = 1 + model::random(2);
        config.queue_capacity = model::random(2);
    }

    void use(unsigned me) override
    {
        for (work &job : jobs[me])
            MODEL_CHECK(admit_or_block(job) == SKUA_OK);
        if (sched->inbox.room_listeners)
            MODEL_REACHED("a producer has asked to be woken");
        for (work &job : jobs[me])
            job.finished.await();
    }
};
MODEL(room_wakes_blocked_producers, 5, 2000);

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
        MODEL_CHECK(model::random(2) ? inbox_remove(&sched->inbox, entry)
                                     : inbox_evict(sched, SKUA_NORMAL, &entry));
    }

    void after() override
    {
        MODEL_CHECK(job.finished.happened && !victim.started.happened);
    }
};
MODEL(cancelling_wakes_a_blocked_producer, 5, 1000);

/* A pool is idle only once its jobs have ended, and whoever waits for that is woken. */
struct idleness_wakes_its_listener : pool_scenario {
    work jobs[2];
    work task;

    idleness_wakes_its_listener()
    {
        clients = 2;
    }

    void use(unsigned me) override
    {
        if (me == 1) { /* so that loans are recalled */
            task.spawn();
            maybe_settle();
            task.sync();
            return;
        }
        for (work &job : jobs)
            MODEL_CHECK(admit(job) == SKUA_OK);
        errand cancelling;
        errand_begin(&cancelling, sched);
        bool removed = model::random(2) && inbox_remove(&sched->inbox, {work::run_job, &jobs[1]});
        errand_end(&cancelling);

        await(sched->crew.idle_listeners, [this] { return crew_is_idle(sched); });
        MODEL_CHECK(jobs[0].finished.happened && jobs[1].finished.happened != removed);
        for (work &job : jobs)
            model::reads(&job.result);
    }
};
MODEL(idleness_wakes_its_listener, 5, 2000);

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
            MODEL_CHECK(crew_resize(sched, 1, 1));
            maybe_settle();
            MODEL_CHECK(crew_resize(sched, 1, 2));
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

/* A worker recalls its loan in order to steal. It must lend again even if the steal fails. */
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

/* A job may be left to a newcomer, and enter on its loan, before its thread fails to start. */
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
            MODEL_CHECK(crew_grow(sched, UP_TO_CORE, {}) == SKUA_NO_RESOURCES);
            return;
        }
        await(sched->inbox.room_listeners, [this] { return enqueue(job) == SKUA_OK; });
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
            sched_shut_down(sched);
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
            sched_shut_down(sched);
    }

    void await_last_use() override
    {
        acquire(ended);
    }
};
MODEL(destroy_meets_shutdown, 5, 1000);

/* --- Tasks --- */

/* A visitor spawns, syncs in any order, enters nested scopes, and falls silent until all its tasks
 * have started (P2, I3 to I5). */
struct tasks_wake_sleepers : pool_scenario {
    work tasks[6];
    unsigned spawned = 0;

    tasks_wake_sleepers()
    {
        config.core_threads = config.max_threads = 2 + model::random(2);
        model::os.has_membarrier = model::random(8) != 0;
    }

    virtual void fall_silent()
    {
        if (skua_port_v1_.ceiling != 0)
            MODEL_REACHED("an owner falls silent with its fast path open");
        for (unsigned i = 0; i < spawned; i++)
            tasks[i].started.await();
    }

    void improvise(unsigned moves)
    {
        work *unsynced[std::extent_v<decltype(tasks)>];
        unsigned count = 0;
        auto sync_any = [&] {
            work *&chosen = unsynced[model::random(count)];
            chosen->sync();
            chosen = unsynced[--count];
        };
        for (; moves > 0; moves--) {
            unsigned move = count == 0 ? 0 : model::random(8);
            if (move < 3 && spawned < std::size(tasks)) {
                unsynced[count] = &tasks[spawned++];
                unsynced[count++]->spawn();
            } else if (move == 3 || move == 4) {
                sync_any();
            } else if (move == 5) {
                visit([&] { improvise(1); });
            } else {
                fall_silent();
                maybe_settle();
            }
        }
        fall_silent();
        while (count > 0)
            sync_any();
    }

    void use(unsigned) override
    {
        if (model::random(4) == 0)
            improvise(4); /* an implicit visit, which ends with each last sync */
        else
            visit([this] { improvise(6); });
    }
};
MODEL(tasks_wake_sleepers, 5, 4000);

/* The last worker leaves against a spawn, which must then start another. */
struct tasks_start_workers : tasks_wake_sleepers {
    tasks_start_workers()
    {
        config.core_threads = prestarted = 0;
        config.max_threads = 2;
        config.keep_alive_ns = 0;
    }

    /* Without a thread to be had, nothing is promised (P15). */
    void on_refused_start() override
    {
        for (work &task : tasks)
            model::wake(&task.started);
    }

    void fall_silent() override
    {
        for (unsigned i = 0; i < spawned; i++)
            while (!tasks[i].started.happened && !refused)
                model::sleep(&tasks[i].started);
    }
};
MODEL(tasks_start_workers, 5, 1000);

/* The second task needs a second thief, for which the width has space only once another thread has
 * stopped running (I3): a worker that ends its job, or the owner that sleeps in its sync. */
struct tasks_wait_for_width : pool_scenario {
    work job;
    work tasks[2];

    tasks_wait_for_width()
    {
        config.core_threads = config.max_threads = 2 + model::random(2);
        tasks[0].body = [this] { tasks[1].started.await(); };
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit(job) == SKUA_OK);
        visit([this] {
            tasks[0].spawn();
            tasks[1].spawn();
            tasks[0].started.await();
            tasks[0].sync();
            tasks[1].sync();
        });
    }
};
MODEL(tasks_wait_for_width, 5, 1500);

/* --- Waiters --- */

/* Each task spawns the next and blocks until it has started. There are no threads to spare, so the
 * last one is left to a waiter (P4), and every result is handed to one that may be asleep. */
struct waiters_wake_for_their_work : pool_scenario {
    work chain[4];
    work bystander;
    unsigned length = 2 + model::random(3);

    waiters_wake_for_their_work()
    {
        config.core_threads = config.max_threads = 3;
        prestarted = length == 2 ? 1 : 2;
        threads = 1 + prestarted;
        for (unsigned i = 1; i < length; i++)
            chain[i - 1].body = [this, i] { hand_on(chain[i]); };
    }

    void hand_on(work &next)
    {
        bystander.started.await(); /* a waiter need not reach what lies behind a stranger */
        maybe_settle();
        if (sched->idle.sleeping_waiters > 1)
            MODEL_REACHED("a task is spawned while two waiters sleep");
        next.spawn();
        next.started.await();
        next.sync();
    }

    void use(unsigned) override
    {
        visit([this] {
            chain[0].spawn();
            bystander.spawn(); /* so that the sync below is of a buried task */
            chain[0].started.await();
            if (model::random(2) == 0 || length == 2) {
                bystander.sync();
                chain[0].sync();
            } else {
                chain[0].sync();
                bystander.sync();
            }
        });
    }
};
MODEL(waiters_wake_for_their_work, 5, 2000);

/* A spawn that wakes a waiter wakes no worker. But the second task here needs one. */
struct waiter_passes_its_wake_up_on : pool_scenario {
    work parent;
    work children[2];

    waiter_passes_its_wake_up_on()
    {
        config.core_threads = config.max_threads = 3;
        children[0].body = [this] { children[1].started.await(); };
        parent.body = [this] {
            maybe_settle();
            for (work &child : children)
                child.spawn();
            children[1].started.await();
            for (work &child : children)
                child.sync();
        };
    }

    void use(unsigned) override
    {
        parent.spawn();
        parent.started.await();
        parent.sync();
    }
};
MODEL(waiter_passes_its_wake_up_on, 5, 1000);

/* A helper must come for the first piece. It makes a second, which only the owner can take. */
struct team_wakes_helper_and_owner : pool_scenario {
    work pieces[2];
    ATOMIC(work *) on_offer = nullptr;
    struct team *team = nullptr;

    team_wakes_helper_and_owner()
    {
        pieces[0].body = [this] {
            maybe_settle();
            offer(pieces[1]);
            pieces[1].started.await();
            maybe_settle();
        };
    }

    void offer(work &piece)
    {
        model::writes(&piece.argument);
        STORE(on_offer, &piece, SEQ_CST);
        team_advertise(team);
    }

    static void share(void *arg)
    {
        auto &self = *static_cast<team_wakes_helper_and_owner *>(arg);
        do {
            while (work *piece = EXCHANGE(self.on_offer, nullptr, SEQ_CST))
                piece->run();
            team_withdraw(self.team);
        } while (LOAD(self.on_offer, SEQ_CST));
    }

    void use(unsigned) override
    {
        visit([this] {
            team = team_open(this_thread.current, 1, 0, share, this);
            offer(pieces[0]);
            pieces[0].started.await();
            const int64_t due = NEVER;
            team_finish(team, share, &due);
            team_close(team);
            for (work &piece : pieces) {
                MODEL_CHECK(piece.finished.happened);
                model::reads(&piece.result);
            }
        });
    }
};
MODEL(team_wakes_helper_and_owner, 5, 2000);

} // namespace
