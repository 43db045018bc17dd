/* cholesky: factor a symmetric positive definite matrix as L times its transpose, tile by tile.
 *
 * factor() is the serial loop nest. Each call of a kernel has become a task that says which tiles
 * it reads and writes, and Skua works out the rest. The result is checked against LAPACK's.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "serial_openblas.h"

#include <skua.h>

#include <err.h>
#include <float.h>
#include <math.h>
#include <openblas-serial/cblas.h>
#include <openblas-serial/f77blas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    EXIT_TROUBLE = 2,
    MOST_ROWS = 1 << 15 /* LAPACK's 32-bit indices reach every element */
};

static int tiles = 16; /* along a side of the matrix */
static int side = 128; /* of a tile */

/* Each tile is a column-major matrix of its own. Only those up to the diagonal are used. */
static double *tiled;

static double *tile(int row, int column)
{
    return tiled + (size_t)(row * tiles + column) * (size_t)(side * side);
}

/* Kernels */

struct operands {
    double *c; /* which the kernel changes */
    const double *a;
    const double *b;
};

#define ON(...) ((struct operands){.c = __VA_ARGS__})

/* 0, or the order of the first minor that is not positive definite. */
static int lapack_factor(double *matrix, int rows)
{
    char lower[] = "L";
    int info;
    dpotrf_(lower, &rows, matrix, &rows, &info);
    return info;
}

static int potrf(void *arg)
{
    const struct operands *on = arg;
    return lapack_factor(on->c, side);
}

static int trsm(void *arg)
{
    const struct operands *on = arg;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, side, side, 1,
                on->a, side, on->c, side);
    return 0;
}

static int syrk(void *arg)
{
    const struct operands *on = arg;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, side, side, -1, on->a, side, 1, on->c,
                side);
    return 0;
}

static int gemm(void *arg)
{
    const struct operands *on = arg;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, side, side, side, -1, on->a, side, on->b,
                side, 1, on->c, side);
    return 0;
}

/* The factorisation */

static skua_status factor(skua_group *group)
{
    for (int k = 0; k < tiles; k++) {
        SKUA_SPAWN_ORDERED(group, potrf, ON(tile(k, k)), {tile(k, k), SKUA_WRITES});
        for (int i = k + 1; i < tiles; i++)
            SKUA_SPAWN_ORDERED(group, trsm, ON(tile(i, k), tile(k, k)), {tile(i, k), SKUA_WRITES},
                               {tile(k, k), SKUA_READS});
        for (int i = k + 1; i < tiles; i++) {
            SKUA_SPAWN_ORDERED(group, syrk, ON(tile(i, i), tile(i, k)), {tile(i, i), SKUA_WRITES},
                               {tile(i, k), SKUA_READS});
            for (int j = k + 1; j < i; j++)
                SKUA_SPAWN_ORDERED(group, gemm, ON(tile(i, j), tile(i, k), tile(j, k)),
                                   {tile(i, j), SKUA_WRITES}, {tile(i, k), SKUA_READS},
                                   {tile(j, k), SKUA_READS});
        }
    }
    return skua_group_wait(group, NULL);
}

/* Setting up and checking */

static double *in_tiled(int row, int column)
{
    return tile(row / side, column / side) + column % side * side + row % side;
}

/* A diagonal that outweighs the rest of its row makes the matrix positive definite. */
static void fill(double *whole, int rows)
{
    for (int column = 0; column < rows; column++)
        for (int row = column; row < rows; row++)
            *in_tiled(row, column) = whole[column * rows + row] =
                row == column ? rows : sin((double)row * (column + 1));
}

/* NaN if any element is. */
static double largest_difference(const double *whole, int rows)
{
    double largest = 0;
    for (int column = 0; column < rows; column++) {
        for (int row = column; row < rows; row++) {
            double difference = fabs(*in_tiled(row, column) - whole[column * rows + row]);
            if (difference > largest || isnan(difference))
                largest = difference;
        }
    }
    return largest;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int size_from(const char *text)
{
    char *end;
    long size = strtol(text, &end, 10);
    return *end == '\0' && size > 0 && size <= MOST_ROWS ? (int)size : 0;
}

int main(int argc, char **argv)
{
    tiles = argc > 1 ? size_from(argv[1]) : tiles;
    side = argc > 2 ? size_from(argv[2]) : side;
    int rows = tiles * side;
    if (argc > 3 || rows == 0 || rows > MOST_ROWS)
        errx(EXIT_TROUBLE, "usage: cholesky [TILES [SIDE]], for up to %d rows", MOST_ROWS);
    if (openblas_get_parallel() != OPENBLAS_SEQUENTIAL)
        errx(EXIT_TROUBLE, "this OpenBLAS has threads of its own: load the serial build");

    double *whole = calloc((size_t)rows * (size_t)rows, sizeof *whole);
    tiled = calloc((size_t)rows * (size_t)rows, sizeof *tiled);
    skua_group *group;
    if (!whole || !tiled || skua_group_create(&group, NULL, NULL) != SKUA_OK)
        errx(EXIT_TROUBLE, "out of memory");
    fill(whole, rows);

    double start = seconds();
    skua_status status = factor(group);
    double middle = seconds();
    skua_group_destroy(group);

    int64_t began = skua_span_begin();
    int info = lapack_factor(whole, rows);
    skua_span_end(began, "LAPACK, %d rows", rows);
    double end = seconds();
    if (status != SKUA_OK || info != 0)
        errx(EXIT_FAILURE, "the matrix could not be factored");

    double difference = largest_difference(whole, rows);
    printf("%d rows: %.1f ms as tasks, %.1f ms by LAPACK, which differs by at most %.3g\n", rows,
           (middle - start) * 1e3, (end - middle) * 1e3, difference);
    if (skua_write_table(NULL, stdout) != SKUA_OK)
        err(EXIT_TROUBLE, "cannot write");
    free(whole);
    free(tiled);

    /* No element is above sqrt(rows), and each has been rounded at most `rows` times. */
    if (!(difference <= sqrt(rows) * rows * DBL_EPSILON))
        errx(EXIT_FAILURE, "the result is wrong");
}
