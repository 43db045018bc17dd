/* Typed loops on every pool. tests/scripts/typed_loops.sh tries them with each compiler. */
#include "algorithm_rig.h"
#include "support/check.h"
#include "support/sizes.h"

#include "typed_loop_cases.h"

#include <criterion/criterion.h>

static void check_any_count(skua_pool *pool, struct rng *rng)
{
    limit_allocations(rng_below(rng, 4) ? SIZE_MAX : any_option(rng, 16));
    check_typed_loops(pool, any_magnitude(rng, 16), rng_next(rng));
    limit_allocations(SIZE_MAX);
}

Test(typed_loops, agree_with_serial_code_for_any_count_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(100, 3000), check_any_count);
    cr_assert_gt(refused_allocations(), 0);
}

Test(typed_loops, a_sum_has_the_same_bits_at_every_thread_count)
{
    struct rng rng = rng_seeded();
    uint64_t seed = rng_next(&rng);
    float sums[20] = {0};
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = pool_of(workers);
        for (size_t bits = 0; bits < 20; bits++) {
            float sum = rough_sum(pool, 3, ((size_t)1 << bits) + seed % 100, seed);
            cr_assert(workers == worker_counts[0] || sum == sums[bits]);
            sums[bits] = sum;
        }
        pool_end(pool);
    }
}

SKUA_SUM(size_t, triangle, row, (void))
{
    return count_items(NULL, 0, row);
}

Test(typed_loops, nest)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = pool_of(workers);
        cr_assert_eq(triangle(pool, 0, 1000), 999 * 1000 / 2);
        pool_end(pool);
    }
}
