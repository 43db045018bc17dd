/* ordered_loops.c: ordered regions, and doacross loops. */
#include "harness.h"
#include "support/poll.h"
#include "support/rng.h"
#include "support/sizes.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 300,
    COLUMNS = 6
};

static void choose_schedule(struct rng *rng)
{
    omp_set_schedule((omp_sched_t)(omp_sched_static + rng_below(rng, 3)), (int)rng_below(rng, 4));
}

/* Long enough for those who wait to fall asleep, so that a lost wake-up hangs. */
static void dawdle(void)
{
    usleep(3000);
}

static void ordered_regions_run_in_order(void)
{
    struct rng rng = rng_seeded();
    for (size_t round = test_size(20, 1000); round > 0; round--) {
        choose_schedule(&rng);
        int count = (int)rng_below(&rng, ROWS);
        int every = 1 + (int)rng_below(&rng, 3);
        int slow = (int)rng_below(&rng, ROWS);
        int next[2] = {0, 0};
#pragma omp parallel
        for (int loop = 0; loop < 2; loop++) {
#pragma omp for ordered schedule(runtime) nowait
            for (int i = 0; i < count; i++) {
                if (i == slow)
                    dawdle();
                if (i % every == 0) {
#pragma omp ordered
                    CHECK(next[loop]++ == i / every);
                }
            }
        }
        CHECK(next[0] == (count + every - 1) / every && next[1] == next[0]);
    }
}

static void turn_passes_before_the_body_ends(void)
{
    int turns = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int i = 0; i < 2; i++) {
#pragma omp ordered
        __atomic_fetch_add(&turns, 1, __ATOMIC_RELAXED);
        POLL_UNTIL(__atomic_load_n(&turns, __ATOMIC_RELAXED) == 2);
    }
}

static unsigned grid[ROWS][COLUMNS][2];

static void fill_cell(size_t row, int column, int layer)
{
    unsigned above = row > 0 && column + 1 < COLUMNS ? grid[row - 1][column + 1][layer] : 1;
    unsigned far = row >= 70 ? grid[row - 70][column][layer] : 2;
    grid[row][column][layer] = above * 31 + far + (unsigned)layer;
}

static void fill_by_rows(size_t rows, size_t slow)
{
#pragma omp for ordered(3) schedule(runtime)
    for (size_t i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int k = 0; k < 2; k++) {
#pragma omp ordered depend(sink : i - 1, j + 1, k) depend(sink : i - 70, j, k)
                if (i == slow && j == 3)
                    dawdle();
                fill_cell(i, j, k);
                if (i % 7 != 0) { /* a later source, or the chunk's end, stands for it */
#pragma omp ordered depend(source)
                }
            }
}

static void fill_by_cells(int rows)
{
#pragma omp for ordered(3) collapse(2) schedule(runtime)
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int k = 0; k < 2; k++) {
#pragma omp ordered depend(sink : i - 1, j + 1, k) depend(sink : i - 70, j, k)
                fill_cell((size_t)i, j, k);
#pragma omp ordered depend(source)
            }
}

static void doacross_gives_the_serial_result(void)
{
    static unsigned expected[ROWS][COLUMNS][2];
    fill_by_rows(ROWS, ROWS);
    memcpy(expected, grid, sizeof grid);
    struct rng rng = rng_seeded();
    for (size_t round = test_size(20, 1000); round > 0; round--) {
        choose_schedule(&rng);
        size_t rows = rng_below(&rng, ROWS);
        size_t slow = rng_below(&rng, ROWS);
        memset(grid, 0, sizeof grid);
#pragma omp parallel
        round % 2 == 0 ? fill_by_rows(rows, slow) : fill_by_cells((int)rows);
        CHECK(memcmp(grid, expected, rows * sizeof *grid) == 0);
    }
}

/* Only the last row depends on the first, so the others run far ahead of it. */
static void slow_chunk_is_not_taken_for_done(void)
{
    int first = 0;
#pragma omp parallel for ordered(1) schedule(dynamic)
    for (int i = 0; i <= 300; i++) {
#pragma omp ordered depend(sink : i - 300)
        if (i == 0) {
            dawdle();
            first = 1;
        }
        CHECK(i < 300 || first == 1);
#pragma omp ordered depend(source)
    }
}

/* GCC 12 names an iteration far beyond the loop's end for these. */
static void sink_of_an_unsigned_index_is_awaited(void)
{
    struct rng rng = rng_seeded();
    for (size_t round = test_size(10, 300); round > 0; round--) {
        choose_schedule(&rng);
        unsigned slow = (unsigned)rng_below(&rng, ROWS);
        unsigned steps[ROWS] = {0};
#pragma omp parallel for ordered(1) schedule(runtime)
        for (unsigned i = 2; i < ROWS; i++) {
#pragma omp ordered depend(sink : i - 2)
            if (i == slow)
                dawdle();
            steps[i] = steps[i - 2] + 1;
#pragma omp ordered depend(source)
        }
        for (unsigned i = 0; i < ROWS; i++)
            CHECK(steps[i] == i / 2);
    }
}

int main(void)
{
    RUN(ordered_regions_run_in_order);
    RUN(turn_passes_before_the_body_ends);
    RUN(doacross_gives_the_serial_result);
    RUN(slow_chunk_is_not_taken_for_done);
    RUN(sink_of_an_unsigned_index_is_awaited);
}
