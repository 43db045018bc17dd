/* fftw.c: a plan gives the same bits on a Skua pool as on FFTW's own threads. */
#include "fftw_on_skua.h"
#include "support/rng.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <fftw3.h>
#include <stdatomic.h>
#include <string.h>

static atomic_uint loops;
static atomic_uint nested_loops;

/* The adapter, counting its calls, and those that come from inside another on the same thread. */
static void counting_adapter(void *(*work)(char *), char *array, size_t part_size, int count,
                             void *pool)
{
    static _Thread_local unsigned depth;
    loops++;
    nested_loops += depth > 0;
    depth++;
    fftw_on_skua(work, array, part_size, count, pool);
    depth--;
}

static void compare_runs(int rows, int columns, int planned_threads)
{
    size_t points = (size_t)rows * (size_t)columns;
    size_t bytes = points * sizeof(fftw_complex);
    fftw_complex *in = fftw_malloc(bytes);
    fftw_complex *expected = fftw_malloc(bytes);
    fftw_complex *out = fftw_malloc(bytes);
    cr_assert(in && expected && out && fftw_init_threads());
    fftw_plan_with_nthreads(planned_threads);
    fftw_plan plan = fftw_plan_dft_2d(rows, columns, in, expected, FFTW_FORWARD, FFTW_ESTIMATE);

    struct rng rng = rng_seeded();
    for (size_t i = 0; i < 2 * points; i++)
        in[i / 2][i % 2] = (double)rng_below(&rng, 2001) / 1000 - 1;
    fftw_execute(plan);

    FOR_EACH_WORKER_COUNT (workers) {
        skua_config config = skua_config_fixed(workers);
        skua_pool *pool;
        cr_assert_eq(skua_pool_create(&pool, &config), SKUA_OK);
        fftw_threads_set_callback(counting_adapter, pool);
        for (size_t round = 0; round < test_size(5, 200); round++) {
            loops = 0;
            memset(out, 0, bytes);
            fftw_execute_dft(plan, in, out);
            cr_assert_gt(loops, 0, "the plan does not use threads");
            cr_assert_eq(memcmp((void *)out, (void *)expected, bytes), 0, "%zu workers", workers);
        }
        skua_pool_destroy(pool);
    }

    fftw_destroy_plan(plan);
    fftw_cleanup_threads();
    fftw_free(in);
    fftw_free(expected);
    fftw_free(out);
}

Test(fftw, a_small_transform)
{
    compare_runs(1, 1024, 2);
}

Test(fftw, a_power_of_two)
{
    compare_runs(1, 65536, 8);
}

Test(fftw, two_dimensions_in_uneven_parts)
{
    compare_runs(101, 150, 7);
}

Test(fftw, a_transform_whose_loops_nest)
{
    compare_runs(1, 30030, 32);
    cr_assert_gt(nested_loops, 0, "the plan does not nest");
}
