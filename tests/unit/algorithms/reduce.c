/* skua_reduce() against a serial fold. */
#include "reducers.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static void fold_affine(size_t begin, size_t end, void *value, void *arg)
{
    CHECK(begin < end && (uintptr_t)value % 64 == 0);
    for (size_t i = begin; i < end; i++) {
        struct affine item = affine_item(i);
        combine_affine(value, &item, arg);
    }
}

/* The value is a struct affine, followed by ballast that must come through unchanged. */
static skua_status reduce_affine(skua_pool *pool, size_t begin, size_t count, size_t ballast,
                                 const skua_reduce_options *options, size_t memory)
{
    size_t size = sizeof(struct affine) + ballast;
    struct affine *identity = memset(zeroed(1, size), 0x5a, size);
    struct affine *result = zeroed(1, size);
    *identity = AFFINE_IDENTITY;
    skua_reducer reducer = {size, identity, fold_affine, combine_affine};

    limit_allocations(memory);
    skua_status status = skua_reduce(pool, begin, begin + count, &reducer, NULL, result, options);
    limit_allocations(SIZE_MAX);

    struct affine expected = AFFINE_IDENTITY;
    for (size_t i = 0; i < count; i++)
        expected = affine_then(expected, affine_item(begin + i));
    if (status == SKUA_OK)
        CHECK(affine_equal(*result, expected) && memcmp(result + 1, identity + 1, ballast) == 0);
    else
        CHECK(affine_equal(*result, (struct affine){0, 0}));
    free(identity);
    free(result);
    return status;
}

static void reduce_any_range(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 16);
    skua_reduce_options options = any_reduce_options(rng);
    size_t ballast = any_option(rng, 13);
    bool starved = ballast + sizeof(struct affine) <= SKUA_SMALL_VALUE_BYTES && rng_below(rng, 2);
    CHECK(reduce_affine(pool, any_begin(rng, count), count, ballast, &options,
                        starved ? any_option(rng, 16) : SIZE_MAX) == SKUA_OK);
}

Test(reduce, goes_in_index_order_for_any_range_value_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(400, 10000), reduce_any_range);
    cr_assert_gt(refused_allocations(), 0);
}

Test(reduce, needs_memory_for_one_large_value_and_no_more)
{
    skua_pool *pool = pool_of(2);
    const size_t small = SKUA_SMALL_VALUE_BYTES - sizeof(struct affine);
    cr_assert_eq(reduce_affine(pool, 0, 1000, small, NULL, 0), SKUA_OK);
    cr_assert_eq(reduce_affine(pool, 0, 1000, 100000, NULL, 110000), SKUA_OK);
    cr_assert_eq(reduce_affine(pool, 0, 1000, 100000, NULL, 90000), SKUA_NO_RESOURCES);
    pool_end(pool);
}

Test(reduce, bounds_its_memory_and_takes_none_for_a_short_range)
{
    skua_pool *pool = pool_of(2);
    skua_reduce_options options = SKUA_REDUCE_OPTIONS_INIT;
    options.max_participants = 1; /* a worker that starts would allocate */
    cr_assert_eq(reduce_affine(pool, 0, 1000, 0, &options, SIZE_MAX), SKUA_OK);
    cr_assert_eq(reduce_affine(pool, 0, 1000, 0, &options, 0), SKUA_OK);
    options.block = 1;
    cr_assert_eq(reduce_affine(pool, 0, 1000000, 0, &options, (256 << 10) + 64), SKUA_OK);
    cr_assert_eq(refused_allocations(), 0);
    pool_end(pool);
}

static uint64_t bits_of_sum(skua_pool *pool, double *terms, size_t count,
                            const skua_reduce_options *options)
{
    union {
        double value;
        uint64_t bits;
    } sum = {0};
    CHECK(skua_reduce(pool, 0, count, &sum_of_doubles, terms, &sum.value, options) == SKUA_OK);
    return sum.bits;
}

Test(reduce, an_automatic_block_is_the_default)
{
    struct rng rng = rng_seeded();
    size_t count = 100000;
    double *terms = any_doubles(&rng, count);
    skua_reduce_options options = SKUA_REDUCE_OPTIONS_INIT;
    options.block = SKUA_AUTO;
    cr_assert_eq(bits_of_sum(NULL, terms, count, &options), bits_of_sum(NULL, terms, count, NULL));
    free(terms);
}

static void sum_three_ways(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 17);
    double *terms = any_doubles(rng, count);
    skua_reduce_options options = any_reduce_options(rng);
    skua_pool *alone = pool_of(1);
    uint64_t expected = bits_of_sum(alone, terms, count, &options);
    CHECK(bits_of_sum(pool, terms, count, &options) == expected);
    limit_allocations(any_option(rng, 14));
    CHECK(bits_of_sum(pool, terms, count, &options) == expected);
    limit_allocations(SIZE_MAX);
    pool_end(alone);
    free(terms);
}

Test(reduce, gives_the_same_bits_at_every_thread_count_and_without_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(100, 3000), sum_three_ways);
}

static void count_items(size_t begin, size_t end, void *count, void *gate)
{
    if (gate)
        gate_meet(gate, 8);
    *(size_t *)count += end - begin;
}

static void add_counts(void *count, const void *next, void *gate)
{
    (void)gate;
    *(size_t *)count += *(const size_t *)next;
}

static const skua_reducer counter = {sizeof(size_t), &(const size_t){0}, count_items, add_counts};

Test(reduce, overlaps_a_few_long_items)
{
    skua_pool *pool = pool_of(8);
    struct gate gate = GATE_INIT;
    size_t count = 0;
    cr_assert_eq(skua_reduce(pool, 0, 8, &counter, &gate, &count, NULL), SKUA_OK);
    cr_assert_eq(count, 8);
    pool_end(pool);
}

static void count_block(size_t begin, size_t end, void *value, void *blocks)
{
    (void)value;
    CHECK(begin < end);
    ++*(atomic_size_t *)blocks;
}

static size_t blocks_of(size_t items, size_t value_size)
{
    atomic_size_t blocks = 0;
    skua_reducer reducer = {value_size, zeroed(1, value_size), count_block, add_counts};
    void *result = zeroed(1, value_size);
    CHECK(skua_reduce(NULL, 0, items, &reducer, &blocks, result, NULL) == SKUA_OK);
    free((void *)reducer.identity);
    free(result);
    return blocks;
}

Test(reduce, has_blocks_for_many_cores_unless_its_values_are_large)
{
    cr_assert_eq(blocks_of(5, 8), 5);
    cr_assert_eq(blocks_of(1000, 8), 16);
    cr_assert_eq(blocks_of(10000, 8), 64);
    cr_assert_eq(blocks_of(1000000, 8), 512);
    cr_assert_eq(blocks_of(1000000, 4096), 128);
    cr_assert_eq(blocks_of(5000000, 2000000), 2);
}

Test(reduce, covers_the_widest_range_and_none_of_a_reversed_one)
{
    skua_reduce_options options = SKUA_REDUCE_OPTIONS_INIT;
    options.block = SIZE_MAX / 1000;
    size_t count = 0;
    cr_assert_eq(skua_reduce(NULL, 0, SIZE_MAX, &counter, NULL, &count, &options), SKUA_OK);
    cr_assert_eq(count, SIZE_MAX);
    cr_assert_eq(skua_reduce(NULL, 1, (size_t)1 << 36, &counter, NULL, &count, NULL), SKUA_OK);
    cr_assert_eq(count, ((size_t)1 << 36) - 1);
    cr_assert_eq(skua_reduce(NULL, 9, 3, &counter, NULL, &count, NULL), SKUA_OK);
    cr_assert_eq(count, 0);
}

Test(reduce, refuses_an_incomplete_reducer)
{
    size_t count = 7;
    const skua_reducer faulty[] = {
        {0, counter.identity, count_items, add_counts},
        {SIZE_MAX, counter.identity, count_items, add_counts},
        {sizeof count, NULL, count_items, add_counts},
        {sizeof count, &count, count_items, add_counts},
        {sizeof count, counter.identity, NULL, add_counts},
        {sizeof count, counter.identity, count_items, NULL},
    };
    for (size_t i = 0; i < sizeof faulty / sizeof *faulty; i++)
        cr_assert_eq(skua_reduce(NULL, 0, 9, &faulty[i], NULL, &count, NULL), SKUA_INVALID);
    cr_assert_eq(skua_reduce(NULL, 0, 9, NULL, NULL, &count, NULL), SKUA_INVALID);
    cr_assert_eq(skua_reduce(NULL, 0, 9, &counter, NULL, NULL, NULL), SKUA_INVALID);
    cr_assert_eq(skua_scan(NULL, 0, 9, &counter, NULL, NULL, &count, NULL), SKUA_INVALID);
    cr_assert_eq(count, 7);
}
