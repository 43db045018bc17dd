/* Tied tasks: src/parallel/tied, on a gang of the whole scheduler.
 *
 * Bounds and method: as in jobs.cpp. Up to three members run a random program of a dozen tasks, in
 * two calls with a barrier in each. Plain data shows what each wait and each dependence orders.
 */
#include "pool.hpp"

extern "C" {
#include "parallel/gangs/gang.h"
#include "parallel/tied/tied_task.h"
}

namespace
{

constexpr unsigned max_members = 3;
constexpr unsigned max_tasks = 12;
constexpr unsigned phases = 4;

struct job {
    job *parent = nullptr;
    job *beneath = nullptr; /* on its thread's stack */
    tied_task *record = nullptr;
    tied_group group = {};
    bool is_in_parents_group = false;
    bool is_at_barrier = false;
    bool is_detached = false;
    bool is_fulfilled = false;
    int mode = -1; /* of its access to the one key */
    unsigned phase = 0;
    event started;
    bool has_returned = false;
    char argument = 0;
    char result = 0;

    void check_has_ended()
    {
        MODEL_CHECK(has_returned && is_fulfilled == is_detached);
        model::reads(&result);
    }

    /* The child of `ancestor` that it is or descends from. */
    job *branch_of(const job *ancestor)
    {
        job *each = this;
        while (each && each->parent != ancestor)
            each = each->parent;
        return each;
    }
};

struct member {
    tied_runner runner = {};
    tied_task root = {};
    tied_group outermost = {};
    job own[phases];
    job *running = nullptr;
    unsigned phase = 0;
};

struct program : pool_scenario {
    gangs list = {};
    struct circle circle = {};
    member members[max_members];
    job jobs[max_tasks];
    unsigned made = 0;
    unsigned size = 0;
    bool has_order = false;
    bool has_detach = false;

    program()
    {
        prestarted = config.core_threads = config.max_threads = max_members - 1;
        bridge_deferring_ns = model::random(4) == 0 ? MILLISECOND : 0;
    }

    static program &self()
    {
        return *static_cast<program *>(current);
    }

    static void do_nothing(void *)
    {
    }

    void check_predecessors(job &own)
    {
        for (job *each = jobs; own.mode >= 0 && each < jobs + made; each++) {
            if (each == &own || each->parent != own.parent || each->mode < 0)
                continue;
            if (each < &own && (own.mode != each->mode || own.mode == SKUA_WRITES))
                each->check_has_ended();
            else if (own.mode == SKUA_UPDATES && each->mode == own.mode && each->started.happened)
                each->check_has_ended();
        }
    }

    static void call(tied_runner *runner, tied_task *task)
    {
        member &me = *reinterpret_cast<member *>(runner);
        job &own = *static_cast<job *>(task->arg);
        MODEL_CHECK(!own.started.happened && own.phase == me.phase);
        MODEL_CHECK(me.running->is_at_barrier || own.branch_of(me.running)); /* TT1 */
        if (task->maker != runner && !me.running->is_at_barrier)
            MODEL_REACHED("a waiter steals a descendant");
        model::reads(&own.argument);
        self().check_predecessors(own);
        own.started.raise();
        own.record = task;
        own.beneath = me.running;
        me.running = &own;
        self().play(me, own, model::random(4));
        me.running = own.beneath;
        model::writes(&own.result);
        own.has_returned = true;
    }

    job *spawn(member &me, job &parent, bool is_in_group)
    {
        if (made == max_tasks)
            return nullptr;
        job &child = jobs[made++];
        child.parent = &parent;
        child.phase = parent.phase;
        child.is_in_parents_group = is_in_group;
        child.is_detached = has_detach && model::random(3) == 0;
        static const int modes[] = {-1, SKUA_READS, SKUA_WRITES, SKUA_UPDATES};
        child.mode = has_order ? modes[model::random(4)] : -1;
        model::writes(&child.argument);
        tied_task *task = tied_make(&me.runner, parent.record, do_nothing);
        task->arg = &child;
        bool is_undeferred = model::random(6) == 0;
        if (child.mode >= 0 || child.is_detached) {
            skua_access accesses[2] = {{this, static_cast<skua_access_mode>(child.mode)}};
            tied_terms terms = {accesses, child.mode >= 0, is_undeferred, child.is_detached};
            MODEL_CHECK(tied_submit(&me.runner, task, &terms));
        } else if (!is_undeferred && tied_should_defer(&me.runner, parent.record)) {
            tied_defer(&me.runner, parent.record, task);
        } else {
            tied_run_at_once(&me.runner, parent.record, task, call);
        }
        MODEL_CHECK(!is_undeferred || child.has_returned);
        if (child.is_detached) {
            dally(8);
            child.is_fulfilled = true;
            MODEL_CHECK(tied_fulfil(task));
        }
        return &child;
    }

    void await_children(member &me, job &own)
    {
        tied_await_children(&me.runner, own.record, call);
        for (job *each = jobs; each < jobs + made; each++)
            if (each->parent == &own)
                each->check_has_ended();
    }

    void close_group(member &me, job &own)
    {
        tied_close_group(&me.runner, own.record, call);
        for (job *each = jobs; each < jobs + made; each++)
            if (job *branch = each->branch_of(&own); branch && branch->is_in_parents_group)
                each->check_has_ended();
    }

    void play(member &me, job &own, unsigned children)
    {
        unsigned first_in_group = model::random(3 * children + 1);
        for (unsigned i = 0; i < children; i++) {
            if (i == first_in_group)
                tied_open_group(&me.runner, own.record, &own.group);
            spawn(me, own, i >= first_in_group);
            dally(4);
            unsigned next = model::random(9);
            if (next < 3)
                await_children(me, own);
            else if (next == 3)
                tied_yield(&me.runner, own.record);
        }
        if (first_in_group < children)
            close_group(me, own);
    }

    virtual void play_root(member &me, job &own)
    {
        play(me, own, model::random(3));
    }

    void check_phase(unsigned phase)
    {
        for (job *each = jobs; each < jobs + made; each++)
            if (each->phase == phase)
                each->check_has_ended();
    }

    void run_phase(member &me, unsigned phase)
    {
        job &own = me.own[phase];
        own.record = &me.root;
        own.phase = me.phase = phase;
        me.running = &own;
        play_root(me, own);
        own.is_at_barrier = true;
        tied_drain(&me.runner, &me.root);
    }

    void take_part(member &me, gang_member *thread, unsigned first_phase)
    {
        tied_begin_call(&me.runner, thread, thread != nullptr);
        run_phase(me, first_phase);
        if (thread)
            gang_barrier(thread);
        check_phase(first_phase);
        run_phase(me, first_phase + 1);
    }

    static void run(gang_member *thread, const gang_call *from)
    {
        self().take_part(self().members[thread->index], thread,
                         *static_cast<unsigned *>(from->arg));
    }

    static void help(gang_member *thread, const gang_call *)
    {
        tied_help(&self().members[thread->index].runner);
    }

    virtual unsigned choose_size()
    {
        return 1 + model::random(max_members);
    }

    void use(unsigned) override
    {
        list.sched = sched;
        for (member &each : members) {
            tied_join(&each.runner, &circle, call, 3 * CACHE_LINE);
            tied_init_root(&each.runner, &each.root, &each.outermost);
        }
        gang_options options = {config.spin_ns, 0, true};
        gang *own = gang_take(&list, &options);
        for (unsigned phase = 0; phase < phases; phase += 2) {
            gang_call both = {run, help, this, nullptr, &phase};
            size = choose_size();
            MODEL_CHECK(size == 1 || gang_start(own, size, &both));
            take_part(members[0], size > 1 ? gang_leader(own) : nullptr, phase);
            if (size > 1)
                gang_finish(own);
            check_phase(phase + 1);
        }
        gang_give_back(own);
        for (member &each : members)
            tied_destroy(&each.runner);
    }

    void destroy() override
    {
        executor_end(executor);
        gangs_destroy(&list);
        executor_destroy(executor);
        free(executor);
    }
};

struct tasks_wait_and_leave_orphans : program {
};
MODEL(tasks_wait_and_leave_orphans, 4, 1500);

struct siblings_are_ordered_and_detached : program {
    siblings_are_ordered_and_detached()
    {
        has_order = true;
        has_detach = model::random(2) == 0;
    }
};
MODEL(siblings_are_ordered_and_detached, 4, 1500);

/* The leader never runs its task, so a lost advertisement is a deadlock (GA4). */
struct members_at_a_barrier_find_each_task : program {
    unsigned choose_size() override
    {
        return 2 + model::random(max_members - 1);
    }

    void play_root(member &me, job &own) override
    {
        if (&me != members)
            return;
        maybe_settle();
        job *child = spawn(me, own, false);
        if (child)
            child->started.await();
    }
};
MODEL(members_at_a_barrier_find_each_task, 4, 1000);

} // namespace
