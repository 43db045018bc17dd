/* skua_for_tiles(). */
#include "../algorithms/algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>

struct axis {
    size_t begin;
    size_t end;
    size_t step; /* as given */
    size_t tiles;
};

struct board {
    struct axis rows;
    struct axis columns;
    size_t participants;
    unsigned char *visits;
};

/* Up to 64 tiles, of any size that fits. */
static struct axis any_axis(struct rng *rng)
{
    size_t tiles = any_magnitude(rng, 6);
    size_t step = any_magnitude(rng, 57) + 1;
    size_t extent = tiles > 0 ? tiles * step - rng_below(rng, step) : 0;
    if (tiles == 1 && rng_below(rng, 2))
        step = rng_below(rng, 2) ? 0 : SIZE_MAX;
    size_t begin = any_begin(rng, extent);
    return (struct axis){begin, begin + extent, step, tiles};
}

static size_t place_on(const struct axis *axis, size_t begin, size_t end)
{
    size_t step = axis->step > 0 ? axis->step : SIZE_MAX;
    size_t place = (begin - axis->begin) / step;
    CHECK(place < axis->tiles && begin == axis->begin + place * step);
    CHECK(end == (place == axis->tiles - 1 ? axis->end : begin + step));
    return place;
}

static int visit_tile(skua_tile tile, size_t participant, void *arg)
{
    const struct board *board = arg;
    CHECK(participant < board->participants);
    board->visits[place_on(&board->rows, tile.row_begin, tile.row_end) * board->columns.tiles +
                  place_on(&board->columns, tile.column_begin, tile.column_end)]++;
    return 0;
}

static void cover_any_area(skua_pool *pool, struct rng *rng)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.grain = any_option(rng, 8);
    options.max_participants = any_option(rng, 3);
    struct board board = {.participants = skua_loop_participants(pool, &options)};
    board.rows = any_axis(rng);
    board.columns = any_axis(rng);
    size_t tiles = board.rows.tiles * board.columns.tiles;
    board.visits = zeroed(tiles, 1);
    skua_tile area = {board.rows.begin, board.rows.end, board.columns.begin, board.columns.end};
    CHECK(skua_for_tiles(pool, area, board.rows.step, board.columns.step, visit_tile, &board,
                         &options) == 0);
    for (size_t i = 0; i < tiles; i++)
        CHECK(board.visits[i] == 1);
    free(board.visits);
}

Test(tiles, cover_any_area_exactly_once)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(1000, 30000), cover_any_area);
}

static atomic_size_t calls;

static int end_at_the_hundredth(skua_tile tile, size_t participant, void *arg)
{
    (void)participant;
    (void)arg;
    CHECK(tile.row_end - tile.row_begin == 1 && tile.column_end - tile.column_begin == 1);
    return ++calls == 100 ? -5 : 0;
}

Test(tiles, a_reversed_area_does_nothing)
{
    const skua_tile areas[] = {{5, 2, 0, 9}, {0, 9, 5, 2}, {5, 2, 5, 2}};
    for (size_t i = 0; i < sizeof areas / sizeof *areas; i++)
        cr_assert_eq(skua_for_tiles(NULL, areas[i], 1, 1, end_at_the_hundredth, NULL, NULL), 0);
    cr_assert_eq(calls, 0);
}

Test(tiles, more_than_a_size_t_can_count_start_and_end_early)
{
    const size_t wraps_to_zero = (size_t)1 << 32;
    const skua_tile areas[] = {{0, SIZE_MAX, 0, SIZE_MAX}, {0, wraps_to_zero, 0, wraps_to_zero}};
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = pool_of(workers);
        for (size_t i = 0; i < sizeof areas / sizeof *areas; i++) {
            calls = 0;
            cr_assert_eq(skua_for_tiles(pool, areas[i], 1, 1, end_at_the_hundredth, NULL, NULL),
                         -5);
            cr_assert(workers > 1 || calls == 100);
        }
        pool_end(pool);
    }
}

static int meet(skua_tile tile, size_t participant, void *gate)
{
    (void)tile;
    (void)participant;
    gate_meet(gate, 4);
    return 0;
}

Test(tiles, overlap_in_both_dimensions)
{
    skua_pool *pool = pool_of(4);
    struct gate gate = GATE_INIT;
    cr_assert_eq(skua_for_tiles(pool, (skua_tile){0, 20, 0, 20}, 10, 10, meet, &gate, NULL), 0);
    cr_assert_eq(gate_arrivals(&gate), 4);
    pool_end(pool);
}

static int count_tile(skua_tile tile, size_t participant, void *counter)
{
    (void)tile;
    (void)participant;
    ++*(atomic_size_t *)counter;
    return 0;
}

static int give_up(size_t done, size_t total, void *counter)
{
    CHECK(counter == &calls && done <= calls && total == (size_t)1 << 40);
    return 3;
}

Test(tiles, progress_counts_tiles_and_can_end_the_loop)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.progress = give_up;
    skua_tile area = {0, (size_t)1 << 22, 0, (size_t)1 << 23};
    cr_assert_eq(skua_for_tiles(NULL, area, 4, 8, count_tile, &calls, &options), 3);
}
