/* memory.c: what a pool holds on to. */
#include "executor/future.h"
#include "probe.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KIB ((size_t)1024)

/* Retired memory is freed in batches, and the allocator keeps a little for each thread. */
#define SLACK (1024 * KIB)

_Static_assert(sizeof(skua_future) <= 120, "a future must fit glibc's fast bins");

static int pass_turnstile(void *passes)
{
    atomic_long *left = passes;
    POLL_UNTIL(*left > 0);
    --*left;
    return 0;
}

Test(memory, stays_flat_under_ten_times_what_the_pool_serves)
{
    const skua_policy policies[] = {SKUA_ABORT, SKUA_DISCARD, SKUA_DISCARD_OLDEST};
    for (size_t i = 0; i < LENGTH(policies); i++) {
        skua_config config = shape(1, 1, 100);
        config.policy = policies[i];
        skua_pool *pool = open_pool_with(config);
        atomic_long passes = 0;
        size_t before = live_bytes();
        for (int round = 0; round < 100; round++) {
            for (int job = 0; job < 1000; job++) {
                skua_future *future;
                skua_status status = skua_submit(pool, pass_turnstile, &passes, &future);
                CHECK(status == SKUA_OK || status == SKUA_FULL);
                skua_future_release(future);
            }
            CHECK(live_bytes() < before + 128 * KIB);
            passes = 100;
            POLL_UNTIL(atomic_load(&passes) == 0);
        }
        passes = 1000;
        close_pool(pool);
    }
}

Test(memory, of_an_unbounded_queue_comes_back)
{
    skua_pool *pool = open_pool_with(skua_config_single());
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    size_t before = live_bytes();
    for (int job = 0; job < 1000000; job++)
        give_job(pool, do_nothing, NULL);
    CHECK(live_bytes() > before + 10 * SLACK);
    gate_open(&gate);
    CHECK(idle_stats(pool).done == 1000001);
    POLL_UNTIL(live_bytes() < before + SLACK);
    close_pool(pool);
}

Test(memory, a_queue_that_cannot_grow_refuses_and_loses_nothing)
{
    skua_pool *pool = open_pool_with(skua_config_single());
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    supply_limit(&memory_supply, 0);
    unsigned accepted = 0;
    unsigned runs = 0;
    skua_status status;
    while ((status = skua_execute(pool, count_job, &runs)) == SKUA_OK)
        accepted++;
    CHECK(status == SKUA_NO_RESOURCES);
    gate_open(&gate);
    close_pool(pool);
    CHECK(runs == accepted);
}

static size_t address_space(void)
{
    char text[128];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoul(text, NULL, 10) * (size_t)getpagesize();
}

Test(memory, retired_workers_are_joined_and_freed)
{
    /* Too large for the C library to keep, so a stack is unmapped exactly when it is joined. */
    skua_config config = shape(1, 1, 1);
    config.stack_size = 1024 * KIB * KIB;
    skua_pool *pool = open_pool_with(config);
    in_job(pool, do_nothing, NULL);
    size_t bytes = live_bytes();
    size_t space = address_space();
    for (int round = 0; round < 50; round++) {
        CHECK(skua_pool_resize(pool, 5, 5) == SKUA_OK);
        CHECK(skua_pool_prestart(pool, 4) == 4);
        CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK);
        POLL_UNTIL(skua_pool_stats(pool).threads == 1);
    }
    POLL_UNTIL(pool_threads() == 1);
    POLL_UNTIL(address_space() < space + 2 * config.stack_size);
    POLL_UNTIL(live_bytes() < bytes + 64 * KIB);
    close_pool(pool);
}

enum {
    CANCELS = 100000,
    SURVIVOR_EVERY = 1000
};

Test(memory, of_cancelled_jobs_comes_back_behind_a_busy_worker)
{
    struct full full;
    fill_with(&full, skua_config_single());
    size_t before = live_bytes();
    for (int i = 0; i < CANCELS; i++) {
        skua_future *future;
        CHECK(skua_submit(full.pool, do_nothing, NULL, &future) == SKUA_OK);
        CHECK(i % SURVIVOR_EVERY == 0 || skua_future_cancel(future));
        skua_future_release(future);
        give_job(full.pool, do_nothing, &full);
        CHECK(skua_remove(full.pool, do_nothing, &full));
    }
    POLL_UNTIL(live_bytes() < before + SLACK);
    finish(&full, SKUA_OK);
}

Test(memory, of_what_gave_up_on_a_pending_future_comes_back)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    size_t before = live_bytes();
    for (int i = 0; i < CANCELS; i++) {
        skua_future *next;
        skua_job job = {.fn = do_nothing};
        CHECK(skua_future_then(full.running.future, full.pool, &job, &next) == SKUA_OK);
        CHECK(skua_future_cancel(next));
        skua_future_release(next);

        skua_completions *queue;
        CHECK(skua_completions_create(&queue) == SKUA_OK);
        CHECK(skua_completions_add(queue, full.running.future, NULL) == SKUA_OK);
        skua_completions_destroy(queue);
    }
    CHECK(live_bytes() < before + SLACK);
    finish(&full, SKUA_OK);
}
