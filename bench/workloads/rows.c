/* rows.c: loops over rows whose cost depends on the data. The value is the time of one loop. */
#include "harness/workload.h"
#include "workloads/checked_loop.h"
#include "workloads/keys.h"

#include <stdlib.h>

enum {
    MATRIX_ROWS = 1 << 16,
    QUICK_MATRIX_ROWS = 1009,
    SHORTEST_ROW = 4,
    ENTRY_BOUND = 16,
    PICTURE_ROWS = 256,
    QUICK_PICTURE_ROWS = 19
};

/* Zipf's law, longest first, as in a graph whose vertices are numbered by degree. */
static uint32_t row_length(uint32_t row, uint32_t rows)
{
    return SHORTEST_ROW + rows / 2 / (row + 1);
}

static struct sparse_product make_product(uint32_t rows)
{
    struct sparse_product product = {.row_starts = allocate(rows + 1, sizeof(uint32_t)),
                                     .vector = allocate(rows, sizeof(double))};
    for (uint32_t row = 0; row < rows; row++) {
        product.row_starts[row + 1] = product.row_starts[row] + row_length(row, rows);
        product.vector[row] = 1 + random_key(row) % ENTRY_BOUND;
    }
    uint32_t entries = product.row_starts[rows];
    product.columns = allocate(entries, sizeof(uint32_t));
    product.values = allocate(entries, sizeof(double));
    for (uint32_t i = 0; i < entries; i++) {
        product.columns[i] = (uint32_t)((uint64_t)random_key(i) * rows >> 32);
        product.values[i] = 1 + i % ENTRY_BOUND;
    }
    return product;
}

static struct sample measure_spmv(const struct contestant *contestant, const struct trial *trial,
                                  const void *params)
{
    (void)params;
    uint32_t rows = trial->quick ? QUICK_MATRIX_ROWS : MATRIX_ROWS;
    struct sparse_product product = make_product(rows);
    struct checked_loop loop = checked_loop_create(contestant, rows, multiply_rows, &product);
    struct sample sample = checked_loop_time(&loop, trial, MICROSECOND);
    free(product.row_starts);
    free(product.columns);
    free(product.values);
    free(product.vector);
    return sample;
}

static struct sample measure_mandelbrot(const struct contestant *contestant,
                                        const struct trial *trial, const void *params)
{
    (void)params;
    size_t rows = trial->quick ? QUICK_PICTURE_ROWS : PICTURE_ROWS;
    struct checked_loop loop = checked_loop_create(contestant, rows, escape_rows, &rows);
    return checked_loop_time(&loop, trial, MICROSECOND);
}

static const struct method spmv_time = {.unit = "us", .suits = runs_loops, .measure = measure_spmv};
static const struct method mandelbrot_time = {
    .unit = "us", .suits = runs_loops, .measure = measure_mandelbrot};

const struct workload row_workloads[] = {
    {"spmv", FAMILY_LOOP, "a sparse matrix of 65,536 skewed rows times a vector", &spmv_time, NULL},
    {"mandelbrot", FAMILY_LOOP, "the upper half of the Mandelbrot set, 512 x 256 points",
     &mandelbrot_time, NULL},
    {0},
};
