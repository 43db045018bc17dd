/* stream_slow_items.c: items that are slow or that block, in a batch that was sized for quick ones.
 *
 * The creator has no help until it begins the first slow item, so by then its batches are long.
 */
#include "parallel/stream_range.h"
#include "squares.h"
#include "sync/tuning.h"

#include <criterion/criterion.h>

#define WINDOW 4096
#define FIRST_SLOW 1000
#define THREADS 4
#define SPARES 6

static struct gate busy = GATE_INIT;
static struct probe jobs[THREADS - 1];
static size_t slow_count;

static bool is_slow(const void *item)
{
    return ((const struct item *)item)->number - FIRST_SLOW < slow_count;
}

/* Its workers stay in jobs until `busy` opens. */
static skua_pool *open_busy_pool(void)
{
    skua_pool *pool = open_pool(THREADS);
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        jobs[i].gate = &busy;
        start(pool, &jobs[i]);
    }
    return pool;
}

static void run_stream(skua_pool *pool, int (*map)(void *, void *, void *), skua_status status)
{
    skua_stream_config config = squares(WINDOW);
    config.map = map;
    open_stream(pool, config);
    CHECK(push(WINDOW) == SKUA_OK);
    close_stream(status);
}

static void close_busy_pool(skua_pool *pool)
{
    expect_all(jobs, LENGTH(jobs), SKUA_OK);
    close_pool(pool);
}

static int meet_if_slow(void *item, void *scratch, void *context)
{
    if (is_slow(item)) {
        gate_open(&busy);
        gate_meet(&gate, slow_count);
    }
    return square(item, scratch, context);
}

Test(stream_slow_items, run_on_every_thread_before_the_first_returns)
{
    skua_pool *pool = open_busy_pool();
    slow_count = THREADS;
    run_stream(pool, meet_if_slow, SKUA_OK);
    close_busy_pool(pool);
}

Test(stream_slow_items, end_at_the_first_failure_though_a_thief_fails_too)
{
    skua_pool *pool = open_busy_pool();
    slow_count = THREADS;
    failing[0] = FIRST_SLOW + 1;
    failing[1] = FIRST_SLOW + 3;
    run_stream(pool, meet_if_slow, SKUA_FAILED);
    CHECK(code == FIRST_SLOW + 1 && delivered == FIRST_SLOW + 1);
    close_busy_pool(pool);
}

static int outlast_the_rest_if_slow(void *item, void *scratch, void *context)
{
    if (is_slow(item)) {
        gate_open(&busy);
        POLL_UNTIL(mapped == WINDOW - 1);
    }
    return square(item, scratch, context);
}

Test(stream_slow_items, hold_back_no_other_item)
{
    skua_pool *pool = open_busy_pool();
    slow_count = 1;
    run_stream(pool, outlast_the_rest_if_slow, SKUA_OK);
    close_busy_pool(pool);
}

static int check_that_slow_one_is_delivered(void *item, void *scratch, void *context)
{
    if (is_slow(item)) {
        int64_t overdue = monotonic_ns() + 2 * STREAM_BATCH_NS;
        POLL_UNTIL(coarse_clock_now() > overdue);
    }
    if (((struct item *)item)->number == FIRST_SLOW + STREAM_ITEMS_PER_TIME_CHECK)
        CHECK(delivered > FIRST_SLOW);
    return square(item, scratch, context);
}

Test(stream_slow_items, end_their_batch_though_no_thread_is_idle)
{
    skua_pool *pool = open_pool(1);
    slow_count = 1;
    run_stream(pool, check_that_slow_one_is_delivered, SKUA_OK);
    close_pool(pool);
}

/* --- Maps that block --- */

static atomic_size_t scratches;

static skua_pool *open_pool_with_spares(void)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = 1;
    config.spare_threads = SPARES;
    return open_pool_with(config);
}

static int meet(void *parties)
{
    gate_meet(&gate, *(size_t *)parties);
    return 0;
}

static int block_if_slow(void *item, void *scratch, void *context)
{
    size_t *users = scratch;
    CHECK(++*users == 1);
    if (is_slow(item))
        CHECK(skua_blocking(meet, &slow_count) == 0);
    --*users;
    return square(item, scratch, context);
}

static void count_scratch(void *scratch, void *context)
{
    CHECK(*(size_t *)scratch == 0 && context == &stream);
    scratches++;
}

static skua_stream_config blocking_squares(void)
{
    skua_stream_config config = squares(WINDOW);
    config.map = block_if_slow;
    config.scratch_size = sizeof(size_t);
    config.release_scratch = count_scratch;
    return config;
}

Test(stream_slow_items, that_block_have_spares_stand_in)
{
    skua_pool *pool = open_pool_with_spares();
    slow_count = 2 + SPARES; /* with the creator and the core worker */
    open_stream(pool, blocking_squares());
    CHECK(push(WINDOW) == SKUA_OK);
    close_stream(SKUA_OK);
    CHECK(scratches == slow_count);
    close_pool(pool);
}

static void *open_gate_at_the_limit(void *limit)
{
    gate_await_arrivals(&gate, *(size_t *)limit);
    gate_open(&gate);
    return NULL;
}

Test(stream_slow_items, that_block_have_no_more_stand_ins_than_the_config_allows)
{
    skua_pool *pool = open_pool_with_spares();
    slow_count = 100;
    skua_stream_config config = blocking_squares();
    config.max_participants = 3;
    pthread_t opener = launch(open_gate_at_the_limit, &config.max_participants);
    open_stream(pool, config);
    CHECK(push(WINDOW) == SKUA_OK);
    close_stream(SKUA_OK);
    await(opener);
    CHECK(scratches == 3);
    close_pool(pool);
}

/* --- Scratch --- */

Test(stream_scratch, is_made_only_for_those_who_come)
{
    skua_pool *pool = open_pool(16);
    supply_limit(&thread_supply, 0);
    skua_stream_config config = squares(8);
    config.scratch_size = 1 << 20;
    size_t before = live_bytes();
    open_stream(pool, config);
    CHECK(push(100) == SKUA_OK && live_bytes() < before + 2 * config.scratch_size);
    close_stream(SKUA_OK);
    close_pool(pool);
}

Test(stream_scratch, that_a_helper_cannot_get_leaves_the_work_to_the_creator)
{
    skua_pool *pool = open_pool(2);
    CHECK(skua_pool_prestart(pool, 2) == 2);
    await_sleepers(2);
    open_stream(pool, squares(8));
    supply_limit(&memory_supply, 0);
    CHECK(push(8) == SKUA_OK);
    POLL_UNTIL(memory_supply.refusals > 0);
    CHECK(begun == 0 && push(100) == SKUA_OK);
    close_stream(SKUA_OK);
    supply_restore(&memory_supply);
    close_pool(pool);
}

/* --- The word --- */

Test(stream_range, keeps_its_numbers_as_their_low_half_wraps)
{
    uint64_t first = (UINT64_C(5) << 32) - 1;
    uint64_t range = range_make(first, 5, false, 3);
    uint64_t rest = range_without_first(range);
    CHECK(range_first(range, first + 100) == first && range_first(rest, first + 5) == first + 1);
    CHECK(range_count(rest) == 4 && !range_is_slow(rest) && range_has_same_end(range, rest));

    uint64_t kept = range_after_steal(range);
    CHECK(range_first(kept, first + 5) == first && range_count(kept) == 2 && range_is_slow(kept));
    CHECK(!range_has_same_end(range, kept) && range_tag(rest) == 3 && range_tag(kept) == 3);
    CHECK(!range_has_same_end(range, range_make(first, 5, false, 2)));
}
