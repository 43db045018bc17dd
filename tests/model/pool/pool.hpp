/* pool.hpp: a scenario with a whole scheduler, from its creation to its destruction. */
#ifndef MODEL_POOL_HPP
#define MODEL_POOL_HPP

#include "threads.hpp"

extern "C" {
#include "executor/termination.h"
#include "sched/steal/fork.h"
#include "sched/steal/search.h"
#include "sched/workers/census.h"
#include "sched/workers/resize.h"
#include "sched/workers/wake.h"
}

#include <functional>

inline void dally(unsigned most_turns)
{
    for (unsigned turns = model::random(most_turns); turns > 0; turns--)
        model::yield();
}

/* A job or a task. It checks that it runs once, and sees what its maker wrote. */
struct work {
    std::function<void()> body;
    event started;
    event finished;
    skua_task task = {};
    skua_priority priority = SKUA_NORMAL;
    permit_kind limit = PERMIT_ANY;
    char argument = 0;
    char result = 0;

    void run()
    {
        MODEL_CHECK(!started.happened);
        model::reads(&argument);
        started.raise();
        if (body)
            body();
        model::writes(&result);
        finished.raise();
    }

    static int run_job(void *self)
    {
        static_cast<work *>(self)->run();
        return 0;
    }

    struct item as_job()
    {
        model::writes(&argument);
        return {run_job, this};
    }

    void spawn()
    {
        model::writes(&argument);
        skua_spawn(
            &task, [](void *self) { static_cast<work *>(self)->run(); }, this);
    }

    void sync()
    {
        skua_sync(&task);
        MODEL_CHECK(finished.happened);
        model::reads(&result);
    }
};

/* Client 0 makes the pool, and destroys it after every client has called use(). By default the
 * workers never time out, so that no time-out can hide a lost wake-up (P7). */
struct pool_scenario : hosting_scenario {
    skua_config config = SKUA_CONFIG_INIT;
    unsigned prestarted = 2;
    struct executor *executor = nullptr;
    struct sched *sched = nullptr;
    ATOMIC(bool) created = false;
    ATOMIC(bool) ended = false;
    ATOMIC(bool) returned[model::max_threads] = {};
    unsigned notifications[model::max_threads] = {}; /* of event counts, by each thread */
    unsigned searches = 0;                           /* calls of search_try() */

    pool_scenario()
    {
        static const unsigned active_bits[] = {1, 2, 64};
        bridge_active_bits = active_bits[model::random(3)];
        config.core_threads = config.max_threads = 2;
        config.spare_threads = 0;
        config.queue_capacity = 2;
        config.keep_alive_ns = SKUA_FOREVER;
        config.spin_ns = model::random(3) == 0 ? 8 * MICROSECOND : 0;
        config.name = "model";
        config.timing = model::random(4) == 0;
        if (model::random(2) == 0)
            model::allow_early_seq_cst_loads();
    }

    static pool_scenario &self()
    {
        return *static_cast<pool_scenario *>(current);
    }

    virtual void use(unsigned me) = 0;

    virtual void after_fan_out(unsigned /* woken */)
    {
    }

    /* What the destroyer waits for. */
    virtual void await_last_use()
    {
        for (unsigned other = 1; other < clients; other++)
            acquire(returned[other]);
    }

    void maybe_settle()
    {
        if (model::random(2) == 0)
            stall();
    }

    void visit(std::function<void()> body)
    {
        visit_run(
            sched, [](void *call) { (*static_cast<std::function<void()> *>(call))(); }, &body);
    }

    skua_status enqueue(work &job)
    {
        struct offer offer = {job.limit, job.priority};
        skua_status status = sched_offer(sched, job.as_job(), &offer);
        if (injector_gave_permit_back(sched->injector, status))
            termination_check(executor);
        return status;
    }

    /* As the submit layer does it, for a pool that has all its core threads. */
    skua_status admit(work &job)
    {
        skua_status status = enqueue(job);
        if (status == SKUA_FULL && sched_can_grow(sched))
            status = workers_grow(sched, UP_TO_MAX, job.as_job());
        return status;
    }

    template <class condition> void await(wait_queue &queue, condition holds)
    {
        waiter self;
        auto check = [&](struct parker *parker) {
            return wait_queue_is_first(&queue, &self, parker) && holds(parker);
        };
        wait_queue_join(&queue, &self);
        park_until(
            [](void *arg, struct parker *parker) {
                return (*static_cast<decltype(check) *>(arg))(parker);
            },
            &check, {NEVER, config.spin_ns});
        if (wait_queue_leave(&queue, &self))
            wait_queue_notify(&queue);
    }

    void await_idle()
    {
        await(sched->workers.idle_waiters,
              [this](parker *own) { return census_is_idle(sched, own); });
    }

    bool remove(work &job)
    {
        item entry = {work::run_job, &job};
        erase_cursor cursor = {};
        return injector_extract(sched->injector, SKUA_NORMAL, &entry, &cursor);
    }

    skua_status admit_or_block(work &job)
    {
        skua_status status = SKUA_FULL;
        await(sched->injector->producers,
              [&](parker *) { return (status = admit(job)) != SKUA_FULL; });
        return status;
    }

    struct executor *make_executor(const skua_config &from, sched_client calls = executor_client)
    {
        auto *made = static_cast<struct executor *>(model::allocate_block(sizeof *executor));
        MODEL_CHECK(executor_init(made, nullptr, &from, model::max_threads, calls));
        return made;
    }

    /* Of the submit layer it uses only the pool's end. */
    virtual void build()
    {
        sched_client calls = executor_client;
        calls.run_job = [](struct worker *, item job) { job.fn(job.arg); };
        config.hooks.terminated = [](void *) {
            MODEL_CHECK(!self().ended);
            publish(self().ended);
        };
        executor = make_executor(config, calls);
        sched = &executor->sched;
    }

    virtual void destroy()
    {
        executor_end(executor);
        executor_destroy(executor);
        free(executor);
    }

    void create()
    {
        build();
        for (unsigned i = 0; i < prestarted; i++)
            MODEL_CHECK(workers_grow(sched, UP_TO_CORE, {}) == SKUA_OK);
        maybe_settle();
        publish(created);
    }

    void client(unsigned me) override
    {
        me == 0 ? create() : acquire(created);
        use(me);
        publish(returned[me]);
        if (me != 0)
            return;
        await_last_use();
        destroy();
    }
};

/* Each program has one unit that includes this. */
slot *skua_find_slot_(void)
{
    return fork_find_slot(pool_scenario::self().sched);
}

/* The linker puts these in front of the library's calls, to count wake-ups and searches. */
void real_notify(struct event_count *event_count) __asm__("__real_event_count_notify");
void counted_notify(struct event_count *event_count) __asm__("__wrap_event_count_notify");
void real_fan_out(struct sched *sched) __asm__("__real_wake_more");
void counted_fan_out(struct sched *sched) __asm__("__wrap_wake_more");
bool real_search(struct search *search, struct stolen_work *stolen) __asm__("__real_search_try");
bool counted_search(struct search *search, struct stolen_work *stolen) __asm__("__wrap_search_try");

bool counted_search(struct search *search, struct stolen_work *stolen)
{
    pool_scenario::self().searches++;
    return real_search(search, stolen);
}

void counted_notify(struct event_count *event_count)
{
    pool_scenario::self().notifications[model::thread_index()]++;
    real_notify(event_count);
}

void counted_fan_out(struct sched *sched)
{
    unsigned &notifications = pool_scenario::self().notifications[model::thread_index()];
    notifications = 0;
    real_fan_out(sched);
    pool_scenario::self().after_fan_out(notifications);
}

#endif
