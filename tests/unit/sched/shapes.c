/* P6: any number of children, synced in any order, each run exactly once. */
#include "rig.h"
#include "support/rng.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    MOST_CHILDREN = 1000000
};

enum order {
    NEWEST_FIRST,
    OLDEST_FIRST,
    ODD_THEN_EVEN,
    SHUFFLED,
    ORDERS
};

struct brood {
    size_t children;
    enum order order;
    struct rng rng;
};

static size_t *sync_sequence(struct brood *brood)
{
    size_t count = brood->children;
    size_t *sequence = calloc(count, sizeof *sequence);
    CHECK(sequence);
    for (size_t i = 0; i < count; i++) {
        if (brood->order == ODD_THEN_EVEN)
            sequence[i] = i < count / 2 ? 2 * i + 1 : 2 * (i - count / 2);
        else
            sequence[i] = brood->order == NEWEST_FIRST ? count - 1 - i : i;
        size_t other = brood->order == SHUFFLED ? rng_below(&brood->rng, i + 1) : i;
        size_t moved = sequence[other];
        sequence[other] = sequence[i];
        sequence[i] = moved;
    }
    return sequence;
}

static void spawn_all_then_sync(void *arg)
{
    struct brood *brood = arg;
    size_t count = brood->children;
    size_t *sequence = sync_sequence(brood);
    unsigned *counters = new_counters(count);
    static skua_task tasks[MOST_CHILDREN];
    for (size_t i = 0; i < count; i++)
        skua_spawn(&tasks[i], count_task, &counters[i]);
    for (size_t i = 0; i < count; i++) {
        skua_sync(&tasks[sequence[i]]);
        CHECK(counters[sequence[i]] == 1);
    }
    check_counters(counters, count);
    free(sequence);
}

static void tree_in_current_pool(void *leaves)
{
    check_tree(NULL, *(size_t *)leaves);
}

Test(shapes, a_tree_runs_each_leaf_once_from_a_caller_and_from_a_job)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t leaves = 1; leaves < 300000; leaves = leaves * 3 + 1) {
            check_tree(pool, leaves);
            run_as_job(pool, tree_in_current_pool, &leaves);
        }
        close_pool(pool);
    }
}

Test(shapes, children_are_synced_in_any_order)
{
    struct brood brood = {.rng = rng_seeded()};
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        /* Storage grows at some power of two, so try each with its neighbours. */
        for (size_t power = 2; power <= 4096; power *= 2)
            for (brood.children = power - 1; brood.children <= power + 1; brood.children++)
                for (brood.order = 0; brood.order < ORDERS; brood.order++)
                    skua_run(pool, spawn_all_then_sync, &brood);
        close_pool(pool);
    }
}

/* A sync that searched the deque would make this take hours. */
Test(shapes, a_million_children_in_any_order)
{
    struct brood brood = {.children = MOST_CHILDREN, .rng = rng_seeded()};
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t i = workers == 1 ? ORDERS : test_size(1, ORDERS); i > 0; i--) {
            brood.order = (brood.order + 1) % ORDERS;
            skua_run(pool, spawn_all_then_sync, &brood);
        }
        close_pool(pool);
    }
}

enum {
    WINDOW = 37,
    STREAM = 30000
};

/* Keep WINDOW tasks open, and reuse the handle of one that is picked at random. */
static void replace_at_random(void *rng)
{
    unsigned *counters = new_counters(STREAM);
    skua_task tasks[WINDOW];
    for (size_t i = 0; i < STREAM; i++) {
        size_t place = i < WINDOW ? i : rng_below(rng, WINDOW);
        if (i >= WINDOW)
            skua_sync(&tasks[place]);
        skua_spawn(&tasks[place], count_task, &counters[i]);
    }
    for (size_t i = 0; i < WINDOW; i++)
        skua_sync(&tasks[i]);
    check_counters(counters, STREAM);
}

Test(shapes, spawns_and_syncs_interleave_and_handles_are_reused)
{
    struct rng rng = rng_seeded();
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        skua_run(pool, replace_at_random, &rng);
        close_pool(pool);
    }
}

enum {
    DEPTH = 3000
};

struct link {
    unsigned *counters;
    size_t depth;
};

static void descend(void *arg)
{
    const struct link *link = arg;
    if (link->depth == DEPTH)
        return;
    struct link next = {link->counters, link->depth + 1};
    if (link->depth % 3 == 0)
        skua_join(count_task, &link->counters[link->depth], descend, &next);
    else
        skua_join(descend, &next, count_task, &link->counters[link->depth]);
}

Test(shapes, a_chain_thousands_deep)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct link first = {new_counters(DEPTH), 0};
        skua_run(pool, descend, &first);
        check_counters(first.counters, DEPTH);
        close_pool(pool);
    }
}
