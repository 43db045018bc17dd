/* The states of a future, with the shipped submit layer on its scheduler.
 *
 * Bounds: five threads, of which two or three hold a handle and the others are workers, the timer
 * or the reaper. One job, or one and its follow-up, or up to three runs of a periodic one. The pool
 * is destroyed while the other holders are still at work. Schedules and stale reads are sampled,
 * not enumerated.
 */
#include "executor.hpp"

#include <initializer_list>

namespace
{

/* What a thread does with its handle before it releases it. */
enum role {
    nothing,
    polls,
    gets,
    gets_briefly,
    cancels,
    removes,
    watches
};

/* Client 0 submits, and gives each of the others a handle. */
struct future_scenario : executor_scenario {
    subject job;
    ATOMIC(bool) shared = false;

    future_scenario()
    {
        clients = 3;
    }

    void await_last_use() override
    {
    }

    void play(std::initializer_list<role> roles)
    {
        switch (roles.begin()[model::random(static_cast<unsigned>(roles.size()))]) {
        case nothing:
            break;
        case polls:
            if (skua_future_state(job.future) >= SKUA_JOB_DONE)
                job.check_settled();
            break;
        case gets:
            job.get(SKUA_FOREVER);
            break;
        case gets_briefly:
            job.get(10 * MICROSECOND);
            break;
        case cancels:
            job.note_cancel(skua_future_cancel(job.future));
            break;
        case removes:
            job.note_cancel(skua_future_remove(job.future));
            break;
        case watches:
            job.continuation_add();
            break;
        }
    }

    virtual void start()
    {
        submit(job);
    }

    virtual void hold(unsigned me) = 0;

    void use(unsigned me) override
    {
        if (me == 0) {
            start();
            for (unsigned other = 1; other < clients; other++)
                future_retain(job.future);
            publish(shared);
        } else {
            acquire(shared);
        }
        hold(me);
        skua_future_release(job.future);
    }

    void after() override
    {
        job.check_end();
    }
};

/* A job that has to wait until every holder is ready to race for it. */
struct gated_scenario : future_scenario {
    work blocker;
    event gate;

    void start() override
    {
        blocker.body = [this] { gate.await(); };
        MODEL_CHECK(admit(blocker) == SKUA_OK);
        submit(job, model::random(4) == 0 ? SKUA_URGENT : SKUA_NORMAL);
    }

    void open_gate_in_time()
    {
        if (model::random(2) == 0)
            gate.raise();
    }
};

/* F1: the worker, a waiter inside the pool and a canceller all claim the job. */
struct three_claims_meet : gated_scenario {
    void hold(unsigned me) override
    {
        open_gate_in_time();
        if (me == 0)
            visit([this] { job.get(SKUA_FOREVER); });
        else
            play({cancels, removes, gets, watches});
        if (me == 0 && job.runs > 0 && !gate.happened)
            MODEL_REACHED("a waiter runs the job itself");
        if (me == 0)
            gate.raise();
    }

    void after() override
    {
        future_scenario::after();
        MODEL_CHECK(job.runs + job.cancels == 1);
        if (job.cancels)
            MODEL_REACHED("a cancel wins");
    }
};
MODEL(three_claims_meet, 5, 3000);

/* F3: settling against waiters, continuations and the last release. Only a settler can wake
 * them. */
struct settling_meets_holders : future_scenario {
    settling_meets_holders()
    {
        job.body = [this] {
            maybe_settle();
            return job.code;
        };
    }

    void hold(unsigned) override
    {
        play({nothing, polls, gets, gets, gets_briefly, watches, watches});
        play({nothing, nothing, polls, watches});
    }

    void after() override
    {
        future_scenario::after();
        MODEL_CHECK(job.runs == 1);
        if (job.reports)
            MODEL_REACHED("nobody reads a failure");
    }
};
MODEL(settling_meets_holders, 5, 4000);

/* Emptying the queue takes the entry out, while a canceller claims the job where it lies. */
struct shutdown_now_meets_cancel : gated_scenario {
    void hold(unsigned me) override
    {
        open_gate_in_time();
        if (me != 0) {
            play({cancels, gets, watches, nothing});
            return;
        }
        executor_shut_down_now(executor);
        gate.raise();
    }

    void after() override
    {
        future_scenario::after();
        MODEL_CHECK(job.runs + job.cancels <= 1);
    }
};
MODEL(shutdown_now_meets_cancel, 5, 1400);

/* The job sleeps until it is asked to stop, and then sees why. */
struct cancel_wakes_a_running_job : future_scenario {
    char reason = 0;

    cancel_wakes_a_running_job()
    {
        clients = 2;
        job.body = [this] {
            MODEL_CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
            model::reads(&reason);
            return job.code;
        };
    }

    void hold(unsigned me) override
    {
        if (me == 1) {
            maybe_settle();
            model::writes(&reason);
            play({cancels});
        } else {
            maybe_settle();
            if (stop_is_own_raised(&job.future->stop))
                model::reads(&reason);
        }
        play({gets, nothing});
    }
};
MODEL(cancel_wakes_a_running_job, 5, 1000);

/* A periodic job gives its claim up after each run. A cancel that found it claimed must hold. */
struct cancel_meets_a_repeat : future_scenario {
    unsigned last_run = UINT32_MAX;
    event has_run;

    cancel_meets_a_repeat()
    {
        clients = 2;
        job.code = 0;
        job.body = [this] {
            MODEL_CHECK(job.runs <= last_run);
            has_run.raise();
            return job.runs < 3 ? 0 : 7;
        };
    }

    void start() override
    {
        skua_job described = job.as_job();
        skua_timer timer = {};
        timer.period_ns = model::random(2) ? MICROSECOND : SKUA_FOREVER; /* no second chance */
        MODEL_CHECK(later_submit(executor, &described, {&timer}, &job.future) == SKUA_OK);
    }

    void hold(unsigned me) override
    {
        if (me == 1) {
            if (model::random(4) != 0)
                has_run.await();
            bool was_running = (job.future->word & 7) == SKUA_JOB_RUNNING;
            play({cancels});
            last_run = job.runs + 1;
            if (was_running && job.cancels)
                MODEL_REACHED("a cancel wins a job that has just run");
        }
        play({gets});
    }
};
MODEL(cancel_meets_a_repeat, 5, 4000);

/* The leader's settler claims the follow-up, gives it up again and queues it. */
struct follow_up_meets_cancel : future_scenario {
    subject leader;

    follow_up_meets_cancel()
    {
        leader.code = 0;
        leader.body = [this] {
            maybe_settle();
            return 0;
        };
        job.body = [this] {
            leader.check_settled();
            return job.code;
        };
    }

    void start() override
    {
        submit(leader);
        follow(leader, job);
        skua_future_release(leader.future);
    }

    void hold(unsigned me) override
    {
        if (me == 0)
            visit([this] { job.get(SKUA_FOREVER); });
        else
            play({cancels, removes, gets, watches, nothing});
    }

    void after() override
    {
        future_scenario::after();
        leader.check_end();
        MODEL_CHECK(job.runs + job.cancels <= 1);
    }
};
MODEL(follow_up_meets_cancel, 5, 2000);

} // namespace
