/* skua_for(): pieces cover the range exactly once. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

Test(plain_for, every_index_once_at_every_length)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t items = 1; items < 2000000; items += 1 + items / 3)
            check_loop(pool, items);
        close_pool(pool);
    }
}

static void must_not_run(size_t begin, size_t end, void *unused)
{
    (void)unused;
    FAIL("called for [%zu, %zu)", begin, end);
}

Test(plain_for, an_empty_or_reversed_range_does_nothing)
{
    skua_for(NULL, 0, 0, must_not_run, NULL);
    skua_for(NULL, 7, 7, must_not_run, NULL);
    skua_for(NULL, 8, 7, must_not_run, NULL);
    skua_for(NULL, SIZE_MAX, 0, must_not_run, NULL);
    cr_assert_eq(pool_threads(), 0);
}

/* The sums of end - begin and of end^2 - begin^2 telescope if the pieces tile the range. */
struct tiling {
    size_t begin;
    size_t end;
    atomic_size_t lengths;
    atomic_size_t squares;
};

static void add_piece(size_t begin, size_t end, void *arg)
{
    struct tiling *tiling = arg;
    CHECK(tiling->begin <= begin && begin < end && end <= tiling->end);
    tiling->lengths += end - begin;
    tiling->squares += end * end - begin * begin;
}

Test(plain_for, ranges_at_the_ends_of_the_index_type)
{
    const size_t word = (size_t)1 << 32;
    const size_t ranges[][2] = {
        {SIZE_MAX - 1, SIZE_MAX},
        {SIZE_MAX - 1000, SIZE_MAX},
        {0, SIZE_MAX},
        {0, word - 1},
        {0, word},
        {5, word + 6},
        {word - 3, word + 3},
        {1, 2 * word},
        {SIZE_MAX / 2, SIZE_MAX},
    };
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t i = 0; i < LENGTH(ranges); i++) {
            size_t begin = ranges[i][0];
            size_t end = ranges[i][1];
            struct tiling tiling = {.begin = begin, .end = end};
            skua_for(pool, begin, end, add_piece, &tiling);
            cr_assert_eq(tiling.lengths, end - begin);
            cr_assert_eq(tiling.squares, end * end - begin * begin);
        }
        close_pool(pool);
    }
}

static _Thread_local size_t first_seen;

static void note_first(size_t begin, size_t end, void *unused)
{
    (void)end;
    (void)unused;
    if (first_seen == 0)
        first_seen = begin;
}

Test(plain_for, the_caller_starts_at_the_lowest_index)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t round = 0; round < test_size(1000, 100000); round++) {
            first_seen = 0;
            skua_for(pool, 10, 11 + round % 4, note_first, NULL);
            cr_assert_eq(first_seen, 10, "%zu workers, %zu items: the caller began at %zu", workers,
                         1 + round % 4, first_seen);
        }
        close_pool(pool);
    }
}

static size_t sleeps_before_the_loop;

static void stall_until_the_helper_sleeps_again(void)
{
    after_waking = NULL;
    POLL_UNTIL(sleeps_begun > sleeps_before_the_loop);
}

Test(plain_for, the_caller_starts_at_the_lowest_index_even_if_it_is_preempted)
{
    skua_pool *pool = open_pool(2);
    run_as_job(pool, count_task, &(unsigned){0});
    POLL_UNTIL(sound_sleepers == 1);
    sleeps_before_the_loop = sleeps_begun;
    after_waking = stall_until_the_helper_sleeps_again;
    skua_for(pool, 10, 20, note_first, NULL);
    cr_assert(after_waking == NULL, "the loop woke nobody");
    cr_assert_eq(first_seen, 10);
    close_pool(pool);
}

struct block {
    unsigned *counters;
    size_t stride; /* counters for each index */
};

static void nest(size_t begin, size_t end, void *arg)
{
    const struct block *block = arg;
    if (block->stride == 1) {
        count_range(begin, end, block->counters);
        return;
    }
    for (size_t i = begin; i < end; i++)
        skua_for(NULL, 0, 5, nest,
                 &(struct block){block->counters + i * block->stride, block->stride / 5});
}

Test(plain_for, nests_seven_deep_with_one_body)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct block all = {new_counters(5 * 15625), 15625};
        skua_for(pool, 0, 5, nest, &all);
        check_counters(all.counters, 5 * all.stride);
        close_pool(pool);
    }
}

struct latecomers {
    struct gate release;
    struct gate meeting;
    size_t parties;
};

static void release_then_meet(size_t begin, size_t end, void *arg)
{
    struct latecomers *late = arg;
    CHECK(begin < end);
    gate_open(&late->release);
    gate_meet(&late->meeting, late->parties);
}

Test(plain_for, workers_that_come_free_later_all_get_a_share)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct latecomers late = {GATE_INIT, GATE_INIT, workers};
        occupy(pool, workers, &late.release);
        skua_for(pool, 0, 10000, release_then_meet, &late);
        cr_assert_geq(gate_arrivals(&late.meeting), workers);
        close_pool(pool);
    }
}
