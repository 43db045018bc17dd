/* main.c: rounds of the random program, at each worker count. Usage: stress [--one-cpu] */
#include "stress.h"

#include "support/check.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELLS = 6000,
    MOST_CLIENTS = 4,
    MOST_REQUESTS = 40,
    ROUND_LIMIT_SECONDS = 60
};

#define MILLISECOND INT64_C(1000000)

/* A thread outside every pool. It alone waits for jobs, which a worker could not safely do. */
static void *run_client(void *arg)
{
    struct work work = *(struct work *)arg;
    size_t requests = random_parts(&work, MOST_REQUESTS);
    struct job jobs[MOST_REQUESTS];
    size_t submitted = 0;
    for (size_t i = 0; i < requests; i++) {
        skua_pool *pool = random_pool(&work);
        struct work part = work_part(work, i, requests);
        uint64_t way = rng_below(&work.rng, 5);
        if (way < 2)
            submit_or_perform(pool, &jobs[submitted++], part);
        else if (way < 4)
            skua_run(pool, perform_task, &part);
        else
            perform(part);
    }
    for (size_t i = 0; i < submitted; i++)
        POLL_UNTIL(jobs[i].is_done);
    return NULL;
}

static void run_round(struct rng rng, size_t workers)
{
    struct world world = {.cells = calloc(CELLS, sizeof *world.cells)};
    CHECK(world.cells);
    for (size_t i = 0; i < POOLS; i++)
        world.pools[i] = open_random_pool(&rng, i == 0 ? workers : 1 + rng_below(&rng, workers));

    size_t clients = 1 + rng_below(&rng, MOST_CLIENTS);
    struct work all = {&world, 0, CELLS, rng};
    struct work shares[MOST_CLIENTS];
    pthread_t threads[MOST_CLIENTS];
    for (size_t i = 0; i < clients; i++) {
        shares[i] = work_part(all, i, clients);
        CHECK(pthread_create(&threads[i], NULL, run_client, &shares[i]) == 0);
    }
    for (size_t i = 0; i < clients; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);

    for (size_t i = 0; i < POOLS; i++)
        CHECK(skua_pool_destroy(world.pools[i]) == SKUA_OK);
    check_written(all);
    free(world.cells);
}

static void confine_to_one_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--one-cpu") == 0) {
        confine_to_one_cpu();
    } else if (argc != 1) {
        (void)fprintf(stderr, "usage: %s [--one-cpu]\n", argv[0]);
        return EXIT_FAILURE;
    }

    /* Bounded by time, so that a sanitizer or an emulator changes the rounds and not the wait. */
    int64_t span_ns = (int64_t)test_size(600, 12000) * MILLISECOND;
    struct rng seeded = rng_seeded();
    FOR_EACH_WORKER_COUNT (workers) {
        struct rng rng = rng_split(&seeded);
        size_t rounds = 0;
        for (int64_t start = monotonic_ns(); monotonic_ns() - start < span_ns; rounds++) {
            watchdog_arm("a round of the random program", ROUND_LIMIT_SECONDS);
            run_round(rng_split(&rng), workers);
        }
        printf("%zu workers: %zu rounds\n", workers, rounds);
    }
    return EXIT_SUCCESS;
}
