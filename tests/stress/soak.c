/* soak.c: two pools that live for the whole run, under every kind of load. Nothing may be lost,
 * hang or grow. The long form takes at least 20 minutes, 10^10 tasks and 10^8 jobs. */
#include "soak.h"

#include "support/check.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POOLS = 2,
    MOST_WORKERS = 6,
    PERIODS = 10,
    ALLOWED_GROWTH_BYTES = 256 << 10,
    ROUND_LIMIT_SECONDS = 120,
    TREE_LIMIT_SECONDS = 900
};

#define MILLISECOND INT64_C(1000000)

struct client {
    uint64_t (*load)(skua_pool *pool, struct rng *rng);
    skua_pool *pool;
    struct rng rng;
    uint64_t total;
};

static void *run_client(void *arg)
{
    struct client *client = arg;
    client->total += client->load(client->pool, &client->rng);
    return NULL;
}

enum {
    TASKS,
    JOBS,
    MORE_JOBS,
    CLIENTS
};

/* Each round has new visiting threads, and one pool has a new size. */
static void run_round(skua_pool *const *pools, struct client *clients, struct rng *rng)
{
    watchdog_arm("a round of the soak test", ROUND_LIMIT_SECONDS);
    size_t workers = 1 + rng_below(rng, MOST_WORKERS);
    CHECK(skua_pool_resize(pools[rng_below(rng, POOLS)], workers, workers) == SKUA_OK);

    pthread_t threads[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) {
        clients[i].pool = pools[rng_below(rng, POOLS)];
        CHECK(pthread_create(&threads[i], NULL, run_client, &clients[i]) == 0);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static uint64_t jobs_run(const struct client *clients)
{
    return clients[JOBS].total + clients[MORE_JOBS].total;
}

/* A sanitizer's allocator reports nothing here, but has a leak check of its own. */
static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Run rounds until `period` tenths of the time and of the work are done. Returns the least memory
 * in use between rounds: a leak raises that, and memory that waits for a grace period does not. */
static size_t run_period(skua_pool *const *pools, struct client *clients, struct rng *rng,
                         int64_t start_ns, unsigned period)
{
    int64_t end_ns = start_ns + (int64_t)test_size(200, 120000) * MILLISECOND * period;
    uint64_t least_tasks = test_size(10000, 1000000000) * period;
    uint64_t least_jobs = test_size(10000, 10000000) * period;
    size_t least_bytes = SIZE_MAX;
    do {
        run_round(pools, clients, rng);
        size_t bytes = heap_bytes();
        least_bytes = bytes < least_bytes ? bytes : least_bytes;
    } while (monotonic_ns() < end_ns || clients[TASKS].total < least_tasks ||
             jobs_run(clients) < least_jobs);

    printf("%" PRId64 " ms: %" PRIu64 " tasks, %" PRIu64 " jobs, %zu bytes of heap\n",
           (monotonic_ns() - start_ns) / MILLISECOND, clients[TASKS].total, jobs_run(clients),
           least_bytes);
    CHECK(fflush(stdout) == 0);
    return least_bytes;
}

int main(void)
{
    int64_t start_ns = monotonic_ns();
    watchdog_arm("the deep tree", TREE_LIMIT_SECONDS);
    printf("deep tree: %" PRIu64 " nodes\n", soak_deep_tree());

    skua_config configs[POOLS] = {skua_config_cpu(), skua_config_fixed(1)};
    skua_pool *pools[POOLS];
    for (size_t i = 0; i < POOLS; i++)
        CHECK(skua_pool_create(&pools[i], &configs[i]) == SKUA_OK);

    struct rng rng = rng_seeded();
    struct client clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = (struct client){i == TASKS ? soak_tasks : soak_jobs, NULL, rng_split(&rng), 0};

    /* The first half warms up. */
    size_t most_while_warming = 0;
    size_t least_afterwards = SIZE_MAX;
    for (unsigned period = 1; period <= PERIODS; period++) {
        size_t bytes = run_period(pools, clients, &rng, start_ns, period);
        if (period <= PERIODS / 2 && bytes > most_while_warming)
            most_while_warming = bytes;
        if (period >= PERIODS - 1 && bytes < least_afterwards)
            least_afterwards = bytes;
    }
    CHECK(least_afterwards <= most_while_warming + ALLOWED_GROWTH_BYTES);

    uint64_t done = 0;
    for (size_t i = 0; i < POOLS; i++) {
        CHECK(skua_await_idle(pools[i], SKUA_FOREVER) == SKUA_OK);
        done += skua_pool_stats(pools[i]).done;
        CHECK(skua_pool_destroy(pools[i]) == SKUA_OK);
    }
    CHECK(done == jobs_run(clients));
    return EXIT_SUCCESS;
}
