/* two_pools.c: handing work from an I/O pool to a CPU pool and back, as docs/sizing.md does it. */
#include "unit/executor/probe.h"

#include <criterion/criterion.h>

#define WINDOW 8
#define ITEMS 300

static skua_pool *io;
static skua_pool *cpu;
static struct gate computing = GATE_INIT;
static struct gate writing = GATE_INIT;
static unsigned stages[ITEMS];
static atomic_int in_flight;

static void open_pools(int64_t block_timeout_ns)
{
    skua_config config = skua_config_io(1);
    config.queue_capacity = 1;
    config.block_timeout_ns = block_timeout_ns;
    io = open_pool_with(config);
    config.core_threads = 1;
    config.grow_first = false;
    cpu = open_pool_with(config);
}

static int read_item(void *stage)
{
    CHECK(++in_flight <= WINDOW && ++*(unsigned *)stage == 1);
    return 0;
}

static int compute_item(void *stage)
{
    if ((unsigned *)stage >= stages + WINDOW / 2)
        gate_wait(&computing);
    CHECK(++*(unsigned *)stage == 2);
    return 0;
}

static int write_item(void *stage)
{
    gate_wait(&writing);
    CHECK(++*(unsigned *)stage == 3);
    in_flight--;
    return 0;
}

static skua_future *follow(skua_future *leader, skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_future *next;
    CHECK(skua_future_then(leader, pool, &(skua_job){.fn = fn, .arg = arg}, &next) == SKUA_OK);
    skua_future_release(leader);
    return next;
}

static void *source(void *go)
{
    skua_future *window[WINDOW];
    for (size_t i = 0; i < ITEMS + WINDOW; i++) {
        skua_future **slot = &window[i % WINDOW];
        if (i >= WINDOW) {
            CHECK(skua_future_get(*slot, SKUA_FOREVER, NULL) == SKUA_OK);
            skua_future_release(*slot);
        }
        if (i >= ITEMS)
            continue;
        CHECK(skua_submit(io, read_item, &stages[i], slot) == SKUA_OK);
        *slot = follow(follow(*slot, cpu, compute_item, &stages[i]), io, write_item, &stages[i]);
        if (i == WINDOW - 1)
            gate_arrive(go);
    }
    return NULL;
}

static bool is_full(skua_pool *pool)
{
    skua_stats stats = skua_pool_stats(pool);
    return stats.active_jobs == 1 && stats.waiting_jobs >= 1;
}

Test(two_pools, follow_ups_get_through_with_both_queues_full)
{
    open_pools(SKUA_FOREVER);
    /* Let a whole window be read before anything is computed, so that it spreads over both. */
    struct gate held = GATE_INIT;
    struct gate window_is_full = GATE_INIT;
    occupy(cpu, 1, &held);
    pthread_t thread = launch(source, &window_is_full);
    gate_await_arrivals(&window_is_full, 1);
    CHECK(idle_stats(io).done == WINDOW);
    gate_open(&held);
    gate_await_arrivals(&computing, 1);
    gate_await_arrivals(&writing, 1);
    CHECK(is_full(io) && is_full(cpu));

    /* The CPU pool hands all its work to an I/O pool that is full and does not move. */
    gate_open(&computing);
    CHECK(idle_stats(cpu).done == 1 + WINDOW && is_full(io));
    gate_open(&writing);
    await(thread);
    for (size_t i = 0; i < ITEMS; i++)
        CHECK(stages[i] == 3);
    close_pool(cpu);
    close_pool(io);
}

static int submit_to(void *other)
{
    gate_wait(&computing);
    skua_status status = skua_execute(other, do_nothing, NULL);
    gate_meet(&writing, 2);
    return status != SKUA_TIMEOUT;
}

/* What the pattern avoids. Only the time-out ends this. */
Test(two_pools, blocking_submits_in_both_directions_do_not)
{
    open_pools(BRIEF);
    give_job(io, submit_to, cpu);
    give_job(cpu, submit_to, io);
    give_job(io, do_nothing, NULL);
    give_job(cpu, do_nothing, NULL);
    gate_open(&computing);
    CHECK(idle_stats(io).done == 2 && idle_stats(cpu).done == 2);
    close_pool(cpu);
    close_pool(io);
}
