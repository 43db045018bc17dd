/* skua_accumulate() against a serial loop. */
#include "algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* Each bin holds `bias` more than its count, so that the identity is not always zero. */
struct histogram {
    size_t bins;
    uint32_t bias;
    const uint32_t *total;
    size_t combined;
};

static size_t bin_of(const struct histogram *histogram, size_t i)
{
    return (i * UINT64_C(0x9e3779b97f4a7c15) >> 40) * histogram->bins >> 24;
}

static void count_items(size_t begin, size_t end, void *value, void *arg)
{
    const struct histogram *histogram = arg;
    uint32_t *counts = value;
    bool is_large = histogram->bins * sizeof *counts > SKUA_SMALL_VALUE_BYTES;
    CHECK(begin < end && (counts == histogram->total ? is_large : (uintptr_t)value % 64 == 0));
    for (size_t i = begin; i < end; i++)
        counts[bin_of(histogram, i)]++;
}

static void add_counts(void *value, const void *next, void *arg)
{
    struct histogram *histogram = arg;
    histogram->combined++;
    for (size_t bin = 0; bin < histogram->bins; bin++)
        ((uint32_t *)value)[bin] += ((const uint32_t *)next)[bin] - histogram->bias;
}

static void count_any_range(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 16);
    size_t begin = any_begin(rng, count);
    size_t bins = any_magnitude(rng, 13) + 1;
    uint32_t *total = zeroed(bins, sizeof *total);
    uint32_t *expected = zeroed(bins, sizeof *total);
    uint32_t *identity = zeroed(bins, sizeof *total);
    struct histogram histogram = {bins, (uint32_t)any_option(rng, 8), total, 0};
    for (size_t bin = 0; bin < bins; bin++) {
        identity[bin] = histogram.bias;
        total[bin] = expected[bin] = (uint32_t)bin;
    }
    for (size_t i = 0; i < count; i++)
        expected[bin_of(&histogram, begin + i)]++;
    skua_reducer reducer = {bins * sizeof *total, histogram.bias ? identity : NULL, count_items,
                            add_counts};
    skua_reduce_options options = {.block = any_option(rng, 10),
                                   .max_participants = any_option(rng, 7)};

    limit_allocations(rng_below(rng, 2) ? any_option(rng, 17) : SIZE_MAX);
    CHECK(skua_accumulate(pool, begin, begin + count, &reducer, &histogram, total, &options) ==
          SKUA_OK);
    limit_allocations(SIZE_MAX);

    CHECK(memcmp(total, expected, reducer.value_size) == 0);
    CHECK(histogram.combined <= (options.max_participants ? options.max_participants : count));
    free(total);
    free(expected);
    free(identity);
}

Test(accumulate, adds_each_item_once_for_any_range_value_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(200, 10000), count_any_range);
    cr_assert_gt(refused_allocations(), 0);
}

static void add_sizes(void *value, const void *next, void *unused)
{
    (void)unused;
    *(size_t *)value += *(const size_t *)next;
}

static size_t accumulate_size(skua_pool *pool, size_t count, size_t max_participants,
                              void (*fold)(size_t, size_t, void *, void *), void *arg)
{
    size_t total = 0;
    CHECK(skua_accumulate(pool, 0, count, &(skua_reducer){sizeof total, NULL, fold, add_sizes}, arg,
                          &total,
                          &(skua_reduce_options){.max_participants = max_participants}) == SKUA_OK);
    return total;
}

static size_t count_leaves(size_t depth);

SKUA_TASK(size_t, leaves_below, (size_t, depth))
{
    return count_leaves(depth - 1);
}

/* The value is read before the waits and written after them, so a second user's work is lost. */
static void fold_subtrees(size_t begin, size_t end, void *value, void *depth)
{
    size_t leaves = *(size_t *)value;
    for (size_t i = begin; i < end; i++) {
        leaves_below_task left = leaves_below_spawn(*(const size_t *)depth);
        leaves += leaves_below(*(const size_t *)depth);
        leaves += leaves_below_sync(left);
    }
    *(size_t *)value = leaves;
}

static size_t count_leaves(size_t depth)
{
    return depth == 0 ? 1 : accumulate_size(NULL, 5, 0, fold_subtrees, &depth);
}

Test(accumulate, a_fold_keeps_its_value_across_nested_loops_and_tasks)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = pool_of(workers);
        cr_assert_eq(accumulate_size(pool, 5, 0, fold_subtrees, &(size_t){4}), 10000);
        pool_end(pool);
    }
}

enum {
    BLOCKERS = 4
};

static int meet(void *gate)
{
    gate_meet(gate, BLOCKERS);
    return 0;
}

static void fold_blocked(size_t begin, size_t end, void *value, void *gate)
{
    size_t before = *(size_t *)value;
    skua_blocking(meet, gate);
    *(size_t *)value = before + (end - begin);
}

Test(accumulate, spare_threads_get_values_of_their_own)
{
    skua_pool *pool = pool_of(2);
    struct gate gate = GATE_INIT;
    cr_assert_eq(accumulate_size(pool, BLOCKERS, BLOCKERS, fold_blocked, &gate), BLOCKERS);
    pool_end(pool);
}

static void fold_length(size_t begin, size_t end, void *value, void *unused)
{
    (void)unused;
    *(size_t *)value += end - begin;
}

static void count_values(void *value, const void *next, void *unused)
{
    (void)next, (void)unused;
    ++*(size_t *)value;
}

Test(accumulate, makes_no_value_for_a_thread_that_gets_no_items)
{
    skua_pool *pool = pool_of(8);
    size_t values = 0;
    skua_reducer reducer = {sizeof values, NULL, fold_length, count_values};
    skua_reduce_options whole = {.block = 1000};
    cr_assert_eq(skua_accumulate(pool, 0, 1000, &reducer, NULL, &values, &whole), SKUA_OK);
    cr_assert_eq(skua_accumulate(pool, 9, 0, &reducer, NULL, &values, NULL), SKUA_OK);
    cr_assert_eq(values, 1);
    pool_end(pool);
}
