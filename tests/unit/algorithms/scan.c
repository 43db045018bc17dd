/* skua_scan() against a serial scan. */
#include "reducers.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

struct arrays {
    size_t begin; /* the index of in[0] */
    struct affine *in;
    struct affine *out;
    bool inclusive;
    struct gate *first_fold; /* if set, the first item's fold waits for the last item's */
    size_t count;
};

static void fold_affine(size_t begin, size_t end, void *value, void *arg)
{
    const struct arrays *arrays = arg;
    if (arrays->first_fold && (begin == arrays->begin || end - arrays->begin == arrays->count))
        gate_meet(arrays->first_fold, 2);
    for (size_t i = begin - arrays->begin; i < end - arrays->begin; i++)
        combine_affine(value, &arrays->in[i], NULL);
}

static void write_affine(size_t begin, size_t end, void *prefix, void *arg)
{
    const struct arrays *arrays = arg;
    struct affine *running = prefix;
    for (size_t i = begin - arrays->begin; i < end - arrays->begin; i++) {
        struct affine before = *running;
        *running = affine_then(before, arrays->in[i]);
        arrays->out[i] = arrays->inclusive ? *running : before;
    }
}

static void scan_and_check(skua_pool *pool, struct rng *rng, struct arrays arrays,
                           const skua_reduce_options *options, size_t memory)
{
    arrays.begin = any_begin(rng, arrays.count);
    arrays.inclusive = rng_below(rng, 2);
    arrays.in = zeroed(arrays.count, sizeof *arrays.in);
    struct affine *separate = zeroed(arrays.count, sizeof *separate);
    arrays.out = rng_below(rng, 2) ? arrays.in : separate;
    for (size_t i = 0; i < arrays.count; i++)
        arrays.in[i] = affine_item(i);

    /* Only the first element of a value counts. The others change the size of a slot. */
    enum {
        MOST = SKUA_SMALL_VALUE_BYTES / sizeof(struct affine)
    };
    struct affine identity[MOST] = {AFFINE_IDENTITY};
    struct affine total[MOST];
    size_t size = (any_option(rng, 6) % MOST + 1) * sizeof *identity;
    skua_reducer reducer = {size, identity, fold_affine, combine_affine};
    limit_allocations(memory);
    CHECK(skua_scan(pool, arrays.begin, arrays.begin + arrays.count, &reducer, write_affine,
                    &arrays, total, options) == SKUA_OK);
    limit_allocations(SIZE_MAX);

    struct affine expected = AFFINE_IDENTITY;
    for (size_t i = 0; i < arrays.count; i++) {
        struct affine next = affine_then(expected, affine_item(i));
        CHECK(affine_equal(arrays.out[i], arrays.inclusive ? next : expected));
        expected = next;
    }
    CHECK(affine_equal(*total, expected));
    free(arrays.in);
    free(separate);
}

static void scan_any_range(skua_pool *pool, struct rng *rng)
{
    skua_reduce_options options = any_reduce_options(rng);
    size_t memory = rng_below(rng, 3) ? SIZE_MAX : any_option(rng, 16);
    scan_and_check(pool, rng, (struct arrays){.count = any_magnitude(rng, 17)}, &options, memory);
}

Test(scan, is_inclusive_or_exclusive_in_place_or_not_for_any_range_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(400, 10000), scan_any_range);
    cr_assert_gt(refused_allocations(), 0);
}

Test(scan, goes_on_past_a_block_that_is_held_up)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = pool_of(2);
    for (size_t count = 2; count <= 4; count++) {
        struct gate gate = GATE_INIT;
        scan_and_check(pool, &rng, (struct arrays){.count = count, .first_fold = &gate}, NULL,
                       SIZE_MAX);
        cr_assert_eq(gate_arrivals(&gate), 2);
    }
    pool_end(pool);
}

static void write_doubles(size_t begin, size_t end, void *prefix, void *arg)
{
    double *terms = arg;
    for (size_t i = begin; i < end; i++)
        terms[i] = *(double *)prefix += terms[i];
}

/* The sums, followed by the total. */
static void *sums_of(skua_pool *pool, const double *terms, size_t count,
                     const skua_reduce_options *options, size_t memory)
{
    double *sums = memcpy(zeroed(count + 1, sizeof *sums), terms, count * sizeof *sums);
    limit_allocations(memory);
    CHECK(skua_scan(pool, 0, count, &sum_of_doubles, write_doubles, sums, &sums[count], options) ==
          SKUA_OK);
    limit_allocations(SIZE_MAX);
    return sums;
}

static void scan_two_ways(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 17);
    double *terms = any_doubles(rng, count);
    skua_reduce_options options = any_reduce_options(rng);
    void *shared =
        sums_of(pool, terms, count, &options, rng_below(rng, 2) ? SIZE_MAX : any_option(rng, 14));
    options.max_participants = 1;
    void *alone = sums_of(pool, terms, count, &options, SIZE_MAX);
    CHECK(memcmp(shared, alone, (count + 1) * sizeof *terms) == 0);
    free(shared);
    free(alone);
    free(terms);
}

Test(scan, gives_the_same_bits_at_every_thread_count_and_without_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(100, 3000), scan_two_ways);
}
