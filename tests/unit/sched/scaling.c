/* P16: what would make many cores queue behind one another is counted here, and must be rare. */
#include "rig.h"
#include "shims.h"

#include "os/barrier.h"
#include "sched/sched.h"
#include "sched/steal/search.h"
#include "sched/this_thread.h"

#include <criterion/criterion.h>

static void note_sched(void *sched)
{
    *(struct sched **)sched = this_thread.current->sched;
}

static struct sched *sched_of(skua_pool *pool)
{
    struct sched *sched = NULL;
    skua_run(pool, note_sched, (void *)&sched);
    return sched;
}

static void await_sleepers(struct sched *sched, size_t count)
{
    POLL_UNTIL(idle_sleepers(idle_word(&sched->idle)) == count && sound_sleepers == count);
}

/* The workers are asleep, and have had no job. */
static skua_pool *open_started(skua_config config)
{
    skua_pool *pool = open_pool_with(config);
    CHECK(skua_pool_prestart(pool, config.core_threads) == config.core_threads);
    await_sleepers(sched_of(pool), config.core_threads);
    return pool;
}

/* --- Barriers --- */

static void meet_and_compute(void *gate)
{
    gate_meet(gate, 2);
    compute_for(10 * OWNER_TIMEOUT);
}

static void join_long_halves(void *joins)
{
    for (size_t i = 0; i < *(size_t *)joins; i++) {
        struct gate gate = GATE_INIT;
        skua_join(meet_and_compute, &gate, meet_and_compute, &gate);
    }
}

Test(scaling, joins_of_two_long_halves_cost_few_barriers)
{
    for (size_t threads = 4; threads <= 16; threads *= 2) {
        skua_pool *pool = open_started(fixed_size(threads));
        size_t joins = 200;
        size_t barriers_before = membarrier_supply.requests;
        skua_run(pool, join_long_halves, &joins);
        cr_assert_leq(membarrier_supply.requests - barriers_before, joins / 10);
        close_pool(pool);
    }
}

/* --- Thread starts --- */

enum {
    LOOP_THREADS = 4
};

static void meet_in_loop(size_t begin, size_t end, void *gate)
{
    CHECK(end - begin == 1);
    gate_meet(gate, LOOP_THREADS);
}

static int run_loops(void *pool_to_see_closed)
{
    POLL_UNTIL(!pool_to_see_closed || skua_pool_get_state(pool_to_see_closed) != SKUA_POOL_RUNNING);
    for (int i = 0; i < 100; i++) {
        skua_for(NULL, 0, LOOP_THREADS, meet_in_loop, &(struct gate)GATE_INIT);
        POLL_UNTIL(idle_awake(idle_word(&this_thread.current->sched->idle)) == 1);
    }
    return 0;
}

static size_t count_starts(void (*end)(skua_pool *pool), bool loops_follow_the_end)
{
    size_t starts_before = thread_supply.requests;
    skua_pool *pool = open_pool(LOOP_THREADS);
    give_job(pool, run_loops, loops_follow_the_end ? pool : NULL);
    end(pool);
    return thread_supply.requests - starts_before;
}

static void await_idle_and_destroy(skua_pool *pool)
{
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    close_pool(pool);
}

static void shut_down_first(skua_pool *pool)
{
    skua_shutdown(pool);
    await_idle_and_destroy(pool);
}

Test(scaling, a_closing_pool_keeps_its_workers_for_a_job_of_many_loops)
{
    size_t undisturbed = count_starts(await_idle_and_destroy, false);
    cr_assert_eq(undisturbed, LOOP_THREADS);
    cr_assert_eq(count_starts(close_pool, true), undisturbed);
    cr_assert_eq(count_starts(shut_down_first, true), undisturbed);
}

/* --- Locks --- */

Test(scaling, waking_and_parking_take_no_lock)
{
    size_t threads = ROSTER_BLOCK_SIZE;
    skua_pool *pool = open_started(fixed_size(threads));
    struct sched *sched = sched_of(pool);
    struct gate first_use = GATE_INIT; /* at which a worker may register with liburcu */
    occupy(pool, threads, &first_use);
    gate_open(&first_use);
    await_sleepers(sched, threads);

    pthread_mutex_lock(&sched->lock);
    for (int round = 0; round < 5; round++) {
        skua_run(pool, meet_children, &threads);
        await_sleepers(sched, threads);
        struct gate gate = GATE_INIT;
        occupy(pool, threads, &gate);
        gate_open(&gate);
        await_sleepers(sched, threads);
    }
    pthread_mutex_unlock(&sched->lock);
    close_pool(pool);
}

/* --- Permits --- */

Test(scaling, steals_leave_the_permits_alone)
{
    size_t threads = 8;
    skua_pool *pool = open_started(fixed_size(threads));
    struct permits *permits = &sched_of(pool)->injector->permits;
    uint64_t taken = LOAD(permits->taken, RELAXED);
    uint64_t granted = LOAD(permits->granted, RELAXED);
    for (int round = 0; round < 20; round++) {
        skua_run(pool, meet_children, &threads);
        check_tree(pool, 2000);
        check_loop(pool, 2000);
    }
    cr_assert_geq(skua_pool_stats(pool).steals, 20 * (threads - 1));
    cr_assert_eq(LOAD(permits->taken, RELAXED), taken);
    cr_assert_eq(LOAD(permits->granted, RELAXED), granted);
    close_pool(pool);
}

static int wait_at_gate(void *gate)
{
    gate_wait(gate);
    return 0;
}

Test(scaling, held_permits_keep_the_capacity_exact)
{
    for (size_t capacity = 0; capacity <= 3; capacity += 3) {
        size_t threads = ROSTER_BLOCK_SIZE + 2;
        skua_config config = fixed_size(threads);
        config.queue_capacity = capacity;
        config.policy = SKUA_ABORT;
        skua_pool *pool = open_started(config);
        for (size_t parties = 1; parties <= MOST_WORKERS; parties *= 4) {
            skua_run(pool, meet_children, &parties); /* these thieves then only hold theirs */
            await_sleepers(sched_of(pool), threads);
            struct gate gate = GATE_INIT;
            for (size_t i = 0; i < threads + capacity; i++)
                give_job(pool, wait_at_gate, &gate);
            cr_assert_eq(skua_execute(pool, wait_at_gate, &gate), SKUA_FULL);
            gate_open(&gate);
            CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
        }
        close_pool(pool);
    }
}

/* --- Sweeps, among the visitors of a pool whose width they fill --- */

enum {
    VISITORS = 12
};

struct visit {
    skua_pool *pool;
    unsigned node;
    struct gate *gate;
};

static void offer_a_task(void *arg)
{
    struct visit *visit = arg;
    struct thread_context *context = this_thread.current;
    table_note_node(&context->sched->table, &context->victim, visit->node);
    unsigned runs = 0;
    skua_task task;
    skua_spawn(&task, count_task, &runs);
    gate_wait(visit->gate);
    skua_sync(&task);
}

static void *visit_and_offer(void *arg)
{
    skua_run(((struct visit *)arg)->pool, offer_a_task, arg);
    return NULL;
}

/* A new search each time, as after any steal. */
static void steal_every_task(void *nodes)
{
    struct thread_context *context = this_thread.current;
    table_note_node(&context->sched->table, &context->victim, 1);
    for (size_t i = 0; i < VISITORS; i++) {
        struct search search = search_begin(context, (struct steal_filter){0});
        struct stolen_work stolen;
        while (!search_try(&search, &stolen))
            spin_turn(&search.spin);
        ((unsigned *)nodes)[i] = LOAD(stolen.victim->node, RELAXED);
        search_run(context, &stolen);
    }
}

Test(scaling, a_sweep_keeps_to_its_own_node_first_and_then_goes_further)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    struct visit visits[VISITORS];
    pthread_t threads[VISITORS];
    for (size_t i = 0; i < VISITORS; i++) {
        visits[i] = (struct visit){pool, (unsigned)i % 3, &gate};
        threads[i] = launch(visit_and_offer, &visits[i]);
    }
    gate_await_arrivals(&gate, VISITORS);
    unsigned nodes[VISITORS];
    skua_run(pool, steal_every_task, nodes);
    gate_open(&gate);
    for (size_t i = 0; i < VISITORS; i++) {
        await(threads[i]);
        cr_assert_eq(nodes[i] == 1, i < VISITORS / 3);
    }
    close_pool(pool);
}

/* --- Groups --- */

/* Its helpers see only a part of the group in each pass, and must yet notice that nothing moves. */
Test(scaling, many_helpers_nap_beside_a_group_owner_that_cannot_be_forced)
{
    size_t helpers = 9;
    skua_pool *pool = open_pool(helpers + 1);
    skua_group *group = NULL;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    struct gate gate = GATE_INIT;
    for (size_t i = 0; i < helpers; i++)
        skua_group_spawn(group, wait_at_gate, &gate, 0);
    gate_await_arrivals(&gate, helpers);
    unsigned runs = 0;
    size_t tasks = OPEN_PUSHES + 2 * CHUNK_SLOTS + 20; /* so that the last ones stay hidden */
    for (size_t i = 0; i < tasks; i++)
        skua_group_spawn(group, count_job, &runs, 0);

    bool can_hide = barrier_available();
    supply_limit(&membarrier_supply, 0);
    size_t sleeps_before = sleeps_begun;
    gate_open(&gate);
    POLL_UNTIL(sleeps_begun > sleeps_before + 10 * helpers || !can_hide);
    skua_group_destroy(group);
    cr_assert_eq(runs, tasks);
    close_pool(pool);
}
