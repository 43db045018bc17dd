/* cholesky.c: a tiled Cholesky factorisation, with a dataflow task for each call of OpenBLAS. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/openblas.h"

#include <math.h>
#include <stdlib.h>

enum {
    ORDER = 2048,
    QUICK_TILES = 4,
    /* The median counts, and so the first, which starts the threads, does not. */
    LEAST_REPEATS = 3,
    MOST_REPEATS = 9,
    ENOUGH_MS = 500
};

/* Far above the rounding errors, and far below what one lost update changes. */
#define TOLERANCE 1e-9

struct tiling {
    uint32_t tiles; /* on a side */
    uint32_t side;  /* of a tile */
};

static double *tile(const struct dag *dag, uint32_t item)
{
    return (void *)dag_item(dag, item);
}

/* A node's accesses tell which step it is. */
static int apply_kernel(void *arg)
{
    const struct dag_node *node = arg;
    const struct dag *dag = node->dag;
    const struct tiling *tiling = dag->context;
    int side = (int)tiling->side;
    double *written = tile(dag, node->written);
    if (node->read_count == 0)
        openblas_potrf(side, written);
    else if (node->read_count == 2)
        openblas_gemm(side, tile(dag, node->reads[0]), tile(dag, node->reads[1]), written);
    else if (node->written % (tiling->tiles + 1) == 0)
        openblas_syrk(side, tile(dag, node->reads[0]), written);
    else
        openblas_trsm(side, tile(dag, node->reads[0]), written);
    return 0;
}

static double *element(double *matrix, struct tiling tiling, size_t row, size_t column)
{
    size_t side = tiling.side;
    double *its_tile = matrix + (row / side * tiling.tiles + column / side) * side * side;
    return &its_tile[column % side * side + row % side];
}

/* Random elements below 1, and a diagonal that outweighs them, so it is positive definite. */
static void fill(double *matrix, struct tiling tiling)
{
    uint32_t order = tiling.tiles * tiling.side;
    for (size_t column = 0; column < order; column++) {
        for (size_t row = column; row < order; row++)
            *element(matrix, tiling, row, column) =
                (double)grain_leaf(3, column * order + row) * 0x1p-64;
        *element(matrix, tiling, column, column) += order;
    }
}

static void check(double *matrix, struct tiling tiling, const double *expected)
{
    size_t order = (size_t)tiling.tiles * tiling.side;
    for (size_t column = 0; column < order; column++)
        for (size_t row = column; row < order; row++)
            if (!(fabs(*element(matrix, tiling, row, column) - expected[column * order + row]) <
                  TOLERANCE))
                fail("the factor differs from LAPACK's in row %zu, column %zu", row, column);
}

static bool is_enough(size_t repeats, int64_t wall_ns)
{
    return repeats == MOST_REPEATS ||
           (repeats >= LEAST_REPEATS && wall_ns >= ENOUGH_MS * MILLISECOND);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    uint32_t side = *(const uint32_t *)params;
    struct tiling tiling = {trial->quick ? QUICK_TILES : ORDER / side, side};
    uint32_t order = tiling.tiles * side;
    openblas_load();
    double *expected = allocate((size_t)order * order, sizeof *expected);
    fill(expected, (struct tiling){1, order});
    openblas_potrf((int)order, expected);

    double *matrix = allocate((size_t)order * order, sizeof *matrix);
    struct dag *dag = dag_cholesky(tiling.tiles);
    dag->visit = apply_kernel;
    dag->items = (char *)matrix;
    dag->item_size = sizeof *matrix * side * side;
    dag->context = &tiling;

    struct sample total = {0};
    double times_ms[MOST_REPEATS];
    size_t repeats = 0;
    do {
        fill(matrix, tiling);
        struct stopwatch started = stopwatch_start();
        contestant->dataflow(dag);
        struct sample sample = stopwatch_stop(started);
        check(matrix, tiling, expected);
        times_ms[repeats++] = (double)sample.wall_ns / MILLISECOND;
        total.wall_ns += sample.wall_ns;
        total.cpu_ns += sample.cpu_ns;
    } while (!trial->quick && !is_enough(repeats, total.wall_ns));
    total.value = sort_for_median(times_ms, repeats);

    dag_destroy(dag);
    free(matrix);
    free(expected);
    return total;
}

static bool can_factorise(const struct contestant *contestant)
{
    return has_dataflow(contestant) && openblas_is_installed();
}

static const struct method factor_time = {.unit = "ms", .suits = can_factorise, .measure = measure};

/* clang-format off */
#define TILES_OF(side) \
    {"cholesky-" #side, FAMILY_DATAFLOW, "a Cholesky factor of order 2,048, in tiles of " #side, \
     &factor_time, &(const uint32_t){side}}
/* clang-format on */

const struct workload cholesky_workloads[] = {
    TILES_OF(16), TILES_OF(32), TILES_OF(64), TILES_OF(128), TILES_OF(256), {0},
};
