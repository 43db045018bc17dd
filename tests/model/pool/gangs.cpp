/* Gangs: src/parallel/gangs and sched/workers/recruit.c, on the whole scheduler.
 *
 * Bounds and method: as in jobs.cpp, with up to four members, four calls and two barriers in each.
 */
#include "pool.hpp"

extern "C" {
#include "parallel/each_worker.h"
#include "parallel/gangs/gang.h"
}

namespace
{

constexpr unsigned max_members = 4;
constexpr unsigned max_barriers = 2;

/* One call. It checks GA1 by having its members meet, and GA2 through plain data. A member may make
 * a task, which it leaves to whoever waits at the next barrier. */
struct call {
    unsigned size;
    unsigned barriers = model::random(max_barriers + 1);
    bool has_tasks = model::random(2) == 0;
    bool members_meet = model::random(4) == 0;
    bool takes_turns = model::random(3) == 0;
    ATOMIC(size_t) turn = 0;
    char shared_in_turn = 0;
    bool has_finished = false;
    event started[max_members];
    unsigned threads[max_members] = {};
    char argument = 0;
    char values[max_barriers + 1][max_members] = {};
    unsigned arrivals[max_barriers + 1] = {};
    ATOMIC(work *) task = nullptr;
    work tasks[max_barriers + 1];
    unsigned task_maker = model::random(max_members);

    static call &of(const gang_call *from)
    {
        return *static_cast<call *>(from->shared);
    }

    void share_task(gang_member *member, work &made)
    {
        made.as_job();
        STORE(task, &made, SEQ_CST);
        gang_advertise(member->gang);
        if (size > 1 && model::random(2) == 0)
            made.started.await(); /* so that a lost advertisement is a deadlock */
        take_task();
        made.finished.await();
    }

    void take_task()
    {
        if (work *taken = EXCHANGE(task, nullptr, SEQ_CST))
            taken->run();
    }

    static void help(gang_member *member, const gang_call *from)
    {
        call &self = of(from);
        MODEL_REACHED("a member helps");
        gang_withdraw(member->gang);
        self.take_task();
        model::step();
        MODEL_CHECK(!self.has_finished); /* GA3 */
    }

    /* As an ordered construct would. */
    void take_turn(gang_member *member)
    {
        gang_wait(
            member,
            [](void *arg) {
                auto *waiter = static_cast<gang_member *>(arg);
                return LOAD(of(&waiter->call).turn, SEQ_CST) == waiter->index;
            },
            member);
        model::writes(&shared_in_turn);
        STORE(turn, member->index + 1, SEQ_CST);
        if (member->index + 1 == size || model::random(2) == 0)
            gang_wake_all(member->gang);
        else
            gang_wake(member->gang, member->index + 1);
    }

    static void run(gang_member *member, const gang_call *from)
    {
        call &self = of(from);
        size_t me = member->index;
        MODEL_CHECK(me < self.size && !self.started[me].happened);
        model::reads(&self.argument);
        self.threads[me] = model::thread_index();
        self.started[me].raise();
        for (unsigned other = 0; self.members_meet && other < self.size; other++)
            self.started[other].await();
        if (self.takes_turns)
            self.take_turn(member);
        for (unsigned phase = 0;; phase++) {
            if (model::random(6) == 0)
                pool_scenario::self().stall();
            if (self.has_tasks && me == self.task_maker)
                self.share_task(member, self.tasks[phase]);
            model::writes(&self.values[phase][me]);
            self.arrivals[phase]++;
            if (phase == self.barriers)
                return;
            gang_barrier(member);
            self.check_phase(phase);
        }
    }

    void check_phase(unsigned phase)
    {
        MODEL_CHECK(arrivals[phase] == size);
        for (unsigned each = 0; each < size; each++)
            model::reads(&values[phase][each]);
    }

    bool make(gang *on, unsigned members)
    {
        size = members;
        model::writes(&argument);
        gang_call made = {run, has_tasks ? help : nullptr, this};
        if (!gang_start(on, size, &made))
            return false;
        run(gang_leader(on), &made);
        gang_finish(on);
        has_finished = true;
        check_phase(barriers);
        return true;
    }
};

struct gang_scenario : pool_scenario {
    gangs list = {};
    call calls[4];

    gang *take(bool keeps_threads)
    {
        gang_options options = {config.spin_ns, 0, keeps_threads};
        return gang_take(&list, &options);
    }

    void build() override
    {
        pool_scenario::build();
        list.sched = sched;
    }

    void destroy() override
    {
        executor_end(executor);
        gangs_destroy(&list);
        executor_destroy(executor);
        free(executor);
        for (call &each : calls)
            MODEL_CHECK(each.has_finished || !each.started[1].happened);
    }
};

/* With nothing else in the pool, no call fails, and a member never changes its thread. */
struct calls_follow_one_another : gang_scenario {
    calls_follow_one_another()
    {
        config.core_threads = config.max_threads = 1 + model::random(3);
        prestarted = model::random(config.core_threads + 1);
        threads = max_members;
    }

    void use(unsigned) override
    {
        gang *own = take(true);
        unsigned usual[max_members] = {};
        for (call &each : calls) {
            MODEL_CHECK(each.make(own, 1 + model::random(max_members)));
            for (unsigned i = 1; i < each.size; i++) {
                MODEL_CHECK(usual[i] == 0 || usual[i] == each.threads[i]);
                usual[i] = each.threads[i];
            }
            model::random(3) == 0 ? stall() : dally(16);
        }
        gang_give_back(own);
    }
};
MODEL(calls_follow_one_another, 4, 3000);

/* Jobs call workers away, or hold them until the call is over. Extra threads time out. A call may
 * find no thread, and must then have started no member. */
struct calls_meet_jobs : gang_scenario {
    work jobs[2];
    event call_is_over[2];

    calls_meet_jobs()
    {
        config.keep_alive_ns = model::random(2) == 0 ? 0 : SKUA_FOREVER;
        threads = 3 + model::random(3);
    }

    void use(unsigned) override
    {
        for (unsigned i = 0; i < 4; i++) {
            bool has_job = i % 2 == 1;
            if (has_job && model::random(2) == 0)
                jobs[i / 2].body = [this, i] { call_is_over[i / 2].await(); };
            if (has_job)
                MODEL_CHECK(enqueue(jobs[i / 2]) == SKUA_OK);
            dally(16);
            gang *own = take(false);
            if (!calls[i].make(own, 2 + model::random(max_members - 1))) {
                MODEL_REACHED("a call finds too few threads");
                MODEL_CHECK(refused);
            }
            gang_give_back(own);
            if (has_job) {
                call_is_over[i / 2].raise();
                jobs[i / 2].finished.await();
            }
        }
    }
};
MODEL(calls_meet_jobs, 5, 3000);

/* Two leaders want the same workers, and one of them may ask every worker for a call. */
struct leaders_compete : gang_scenario {
    unsigned visits[model::max_threads] = {};
    char results[model::max_threads] = {};

    leaders_compete()
    {
        clients = 2;
        prestarted = config.core_threads = config.max_threads = 1 + model::random(2);
    }

    static void note_visit(void *arg)
    {
        auto &self = *static_cast<leaders_compete *>(arg);
        self.visits[model::thread_index()]++;
        model::writes(&self.results[model::thread_index()]);
    }

    void visit_each_worker()
    {
        MODEL_CHECK(each_worker_run(sched, note_visit, this));
        unsigned visited = 0;
        for (unsigned thread = 0; thread < model::max_threads; thread++) {
            MODEL_CHECK(visits[thread] <= 1);
            visited += visits[thread];
            model::reads(&results[thread]);
        }
        MODEL_CHECK(visited == prestarted);
    }

    void use(unsigned me) override
    {
        for (unsigned i = 0; i < 2; i++) {
            gang *own = take(model::random(4) == 0);
            MODEL_CHECK(calls[2 * me + i].make(own, 2 + model::random(2)) || refused);
            gang_give_back(own);
            if (me == 1 && i == 0 && model::random(2) == 0)
                visit_each_worker();
            dally(16);
        }
    }
};
MODEL(leaders_compete, 5, 3000);

} // namespace
