/* jxl.c: the adapter keeps JxlParallelRunner's contract, and changes no byte of libjxl's output. */
#include "jxl_on_skua.h"
#include "picture.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <jxl/thread_parallel_runner.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 3,
    VALUES = 100,
    SMALL_SIDE = 40,
    LARGE_SIDE = 520 /* nine of libjxl's groups, most of them partial */
};

static skua_pool *pool;

static void create_pool(void)
{
    skua_config config = skua_config_fixed(THREADS);
    cr_assert_eq(skua_pool_create(&pool, &config), SKUA_OK);
}

static void destroy_pool(void)
{
    skua_pool_destroy(pool);
}

TestSuite(jxl, .init = create_pool, .fini = destroy_pool);

/* The contract */

struct probe {
    JxlParallelRetCode init_code;
    size_t grow_to;    /* if not 0, init resizes the pool */
    struct gate *meet; /* if not NULL, values wait until each promised thread has one */
    size_t promised;
    atomic_bool busy[THREADS];
    atomic_uint runs[VALUES];
};

static JxlParallelRetCode probe_init(void *arg, size_t threads)
{
    struct probe *probe = arg;
    CHECK(probe->promised == 0 && threads > 0 && threads <= THREADS);
    probe->promised = threads;
    if (probe->grow_to > 0)
        CHECK(skua_pool_resize(pool, probe->grow_to, probe->grow_to) == SKUA_OK);
    return probe->init_code;
}

static void probe_run(void *arg, uint32_t value, size_t thread)
{
    struct probe *probe = arg;
    CHECK(thread < probe->promised && !atomic_exchange(&probe->busy[thread], true));
    probe->runs[value]++;
    if (probe->meet)
        gate_meet(probe->meet, probe->promised);
    if (probe->grow_to > 0)
        sched_yield(); /* give a surplus thread its chance to join */
    probe->busy[thread] = false;
}

static void expect_runs(const struct probe *probe, uint32_t begin, uint32_t end)
{
    for (uint32_t value = 0; value < VALUES; value++)
        cr_assert_eq(probe->runs[value], value >= begin && value < end, "value %u", value);
}

Test(jxl, threads_run_at_once_under_different_ids)
{
    struct gate meet = GATE_INIT;
    struct probe probe = {.meet = &meet};
    cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 7, 90), 0);
    cr_assert_eq(probe.promised, THREADS);
    expect_runs(&probe, 7, 90);
}

Test(jxl, no_more_threads_are_promised_than_values)
{
    struct probe probe = {0};
    cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 5, 7), 0);
    cr_assert_eq(probe.promised, 2);
    expect_runs(&probe, 5, 7);
}

Test(jxl, the_promise_holds_if_the_pool_grows_after_it)
{
    for (size_t round = 0; round < test_size(20, 1000); round++) {
        struct probe probe = {.grow_to = 16};
        cr_assert_eq(skua_pool_resize(pool, 1, 1), SKUA_OK);
        cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 0, VALUES), 0);
        expect_runs(&probe, 0, VALUES);
    }
}

Test(jxl, an_error_from_init_is_returned_and_nothing_runs)
{
    struct probe probe = {.init_code = 42};
    cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 0, VALUES), 42);
    expect_runs(&probe, 0, 0);
}

Test(jxl, an_empty_range_succeeds_and_a_reversed_one_fails)
{
    struct probe probe = {0};
    cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 9, 9), 0);
    cr_assert_eq(jxl_on_skua(pool, &probe, probe_init, probe_run, 9, 8),
                 JXL_PARALLEL_RET_RUNNER_ERROR);
    expect_runs(&probe, 0, 0);
}

/* The library */

struct reference {
    uint32_t side;
    bool lossless;
    struct bytes pixels;
    struct bytes file;
    struct bytes decoded;
};

static bool same_bytes(struct bytes a, struct bytes b)
{
    return a.data && b.data && a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void match_reference(size_t begin, size_t end, void *arg)
{
    const struct reference *reference = arg;
    struct runner skua = {jxl_on_skua, pool};
    for (size_t i = begin; i < end; i++) {
        struct bytes file =
            picture_encode(reference->pixels, reference->side, reference->lossless, skua);
        CHECK(same_bytes(file, reference->file));
        struct bytes decoded = picture_decode(file, reference->side, skua);
        CHECK(same_bytes(decoded, reference->decoded));
        free(file.data);
        free(decoded.data);
    }
}

/* Take a picture through libjxl's own runner, and then `copies` of it at once through the pool. */
static void compare_runs(uint32_t side, bool lossless, size_t copies)
{
    struct runner own = {JxlThreadParallelRunner, JxlThreadParallelRunnerCreate(NULL, THREADS)};
    struct reference reference = {side, lossless, .pixels = picture_draw(side)};
    reference.file = picture_encode(reference.pixels, side, lossless, own);
    reference.decoded = picture_decode(reference.file, side, own);
    JxlThreadParallelRunnerDestroy(own.arg);
    cr_assert_eq(same_bytes(reference.decoded, reference.pixels), lossless);

    skua_for(pool, 0, copies, match_reference, &reference);
    free(reference.pixels.data);
    free(reference.file.data);
    free(reference.decoded.data);
}

Test(jxl, small_pictures_share_the_pool)
{
    compare_runs(SMALL_SIDE, false, 8);
}

Test(jxl, a_large_lossy_picture)
{
    compare_runs(LARGE_SIDE, false, 1);
}

Test(jxl, large_lossless_pictures_share_the_pool)
{
    compare_runs(LARGE_SIDE, true, 3);
}

static JxlParallelRetCode refuse(void *state, size_t threads)
{
    (void)state;
    (void)threads;
    return JXL_PARALLEL_RET_RUNNER_ERROR;
}

static JxlParallelRetCode run_without_scratch(void *arg, void *state, JxlParallelRunInit init,
                                              JxlParallelRunFunction run, uint32_t begin,
                                              uint32_t end)
{
    (void)init;
    return jxl_on_skua(arg, state, refuse, run, begin, end);
}

Test(jxl, an_error_from_init_reaches_the_decoders_caller)
{
    struct bytes pixels = picture_draw(SMALL_SIDE);
    struct bytes file =
        picture_encode(pixels, SMALL_SIDE, true, (struct runner){jxl_on_skua, pool});
    cr_assert_not_null(file.data);
    cr_assert_null(
        picture_decode(file, SMALL_SIDE, (struct runner){run_without_scratch, pool}).data);
    free(file.data);
    free(pixels.data);
}
