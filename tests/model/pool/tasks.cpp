/* Parking and waking for tasks, waiters and teams, with the whole of src/sched and src/deque.
 *
 * Bounds and method: as in jobs.cpp, with up to six tasks, or two teams.
 */
#include "pool.hpp"

extern "C" {
#include "sched/steal/frame.h"
#include "sched/steal/join.h"
#include "sched/teams/team.h"
#include "sched/workers/blocking.h"
}

#include <iterator>

namespace
{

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
        if (skua_port_v1_.push_limit != 0)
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

/* The pool is one thread wide, until a resize that races with the spawn. */
struct widening_meets_a_spawn : pool_scenario {
    work task;

    widening_meets_a_spawn()
    {
        clients = 2;
        config.core_threads = config.max_threads = 1;
        prestarted = 0;
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            task.spawn();
            task.started.await();
            task.sync();
            return;
        }
        dally(16);
        MODEL_CHECK(resize_pool(sched, 2, 2));
    }
};
MODEL(widening_meets_a_spawn, 5, 1500);

/* A task is spawned before or inside a blocking region, which waits for it. */
struct blocked_worker_leaves_a_task : pool_scenario {
    work job;
    work task;
    bool spawns_inside = model::random(2);

    blocked_worker_leaves_a_task()
    {
        config.core_threads = config.max_threads = prestarted = 1;
        config.spare_threads = 1;
        job.body = [this] {
            if (!spawns_inside)
                task.spawn();
            blocking_run(block, this);
            task.sync();
        };
    }

    static int block(void *arg)
    {
        auto &self = *static_cast<blocked_worker_leaves_a_task *>(arg);
        if (self.spawns_inside)
            self.task.spawn();
        self.task.started.await();
        return 0;
    }

    void use(unsigned) override
    {
        MODEL_CHECK(admit(job) == SKUA_OK);
        job.finished.await();
    }
};
MODEL(blocked_worker_leaves_a_task, 5, 500);

/* Two visitors come and go, and so take over each other's contexts, or add one while a worker
 * scans.
 */
struct visitors_trade_contexts : pool_scenario {
    work tasks[2][2];

    visitors_trade_contexts()
    {
        clients = 2;
    }

    void use(unsigned me) override
    {
        for (work &task : tasks[me]) {
            maybe_settle();
            task.spawn();
            if (model::random(2) == 0)
                task.started.await();
            task.sync();
        }
    }
};
MODEL(visitors_trade_contexts, 5, 1500);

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
        config.core_threads = config.max_threads = 2 + model::random(2);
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

    virtual void warm_up()
    {
        maybe_settle();
    }

    void use(unsigned) override
    {
        visit([this] {
            warm_up();
            struct team *outer = nullptr; /* so that ours is in the context's tree */
            if (model::random(2) == 0)
                outer = team_open(sched, "loop", 1, share, this);
            team = team_open(sched, "loop", 1 + model::random(2), share, this);
            offer(pieces[0]);
            pieces[0].started.await();
            do {
                sealed_frame turn;
                team_begin_turn(team, &turn);
                share(this);
                team_end_turn(team, &turn);
            } while (!join_team(team, NEVER));
            team_close(team);
            if (outer)
                team_close(outer);
            for (work &piece : pieces) {
                MODEL_CHECK(piece.finished.happened);
                model::reads(&piece.result);
            }
        });
    }
};
MODEL(team_wakes_helper_and_owner, 5, 1500);

/* The active bit is still there, so advertising changes nothing, just as the only worker parks. */
struct team_meets_a_parking_worker : team_wakes_helper_and_owner {
    work task;

    team_meets_a_parking_worker()
    {
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 0;
        pieces[0].body = [this] { offer(pieces[1]); };
    }

    void warm_up() override
    {
        task.spawn();
        task.finished.await();
        dally(8);
        task.sync();
    }
};
MODEL(team_meets_a_parking_worker, 5, 3000);

/* What fibers do to a thread: frames end in any order, and tasks outlive them (N1, N2). */
struct tasks_outlive_their_frames : pool_scenario {
    static constexpr unsigned call_count = 3;
    static constexpr unsigned task_count = 4;

    struct call {
        struct frame frame;
        struct thread_context *context;
        struct scope *scope;
    } calls[call_count] = {};
    work tasks[task_count];

    tasks_outlive_their_frames()
    {
        prestarted = 1 + model::random(2);
        threads = clients + prestarted;
        config.core_threads = config.max_threads = prestarted + 1;
    }

    void begin(call &each)
    {
        each.context = visit_hold(sched);
        each.scope = frame_open_scope(each.context);
        frame_enter(&each.frame, each.context, each.scope);
    }

    static void end(call &each)
    {
        frame_leave(&each.frame);
        each.context->surely_own = nullptr; /* these fibers do share a stack */
        frame_close_scope(each.context, each.scope);
        visit_drop(each.context);
    }

    void use(unsigned) override
    {
        constexpr unsigned count = call_count + task_count;
        unsigned steps_taken[count] = {};
        for (unsigned left = 2 * count; left > 0; left--) {
            unsigned which = model::random(count);
            while (steps_taken[which] == 2)
                which = (which + 1) % count;
            bool begins = steps_taken[which]++ == 0;
            if (which < call_count)
                begins ? begin(calls[which]) : end(calls[which]);
            else
                begins ? tasks[which - call_count].spawn() : tasks[which - call_count].sync();
            dally(6);
        }
        MODEL_CHECK(!this_thread.held && !this_thread.current && !this_thread.frame);
    }
};
MODEL(tasks_outlive_their_frames, 5, 3000);

} // namespace
