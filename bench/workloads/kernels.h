/* kernels.h: loop bodies and leaves, compiled once at -O3, so all contestants run the same code. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The steps of grain_leaf() that take about this long. A fixed rate, not a calibrated one, so that
 * every process does the same work. */
#define GRAIN_STEPS(ns) (((ns)*2 + 1) / 3)

enum {
    GRID_SIDE = 256
};

struct costly_item {
    uint64_t total; /* each visit adds the same amount */
    uint32_t cost;  /* in units of some 15 ns */
};

struct loop_data {
    const void *input;
    uint64_t *totals; /* each visit to an item adds the same amount, which is not 0 */
};

/* A matrix in compressed rows, and the vector that it multiplies. */
struct sparse_product {
    uint32_t *row_starts;
    uint32_t *columns;
    double *values;
    double *vector;
};

struct grids {
    const float *from;
    float *to;
};

/* Parts of three matrices whose rows lie `stride` entries apart. */
struct blocks {
    const double *a; /* rows by inner */
    const double *b; /* inner by columns */
    double *c;       /* rows by columns */
    size_t rows;
    size_t columns;
    size_t inner;
    size_t stride;
};

struct run {
    const uint32_t *keys;
    size_t count;
};

static inline struct run head(struct run run, size_t cut)
{
    run.count = cut;
    return run;
}

static inline struct run tail(struct run run, size_t cut)
{
    run.keys += cut;
    run.count -= cut;
    return run;
}

/* x[i] = x[i] * 0.999f + 0.5f, over an array of float. */
void scale_floats(size_t begin, size_t end, void *floats);

/* Compute for as long as each item's cost says, over an array of struct costly_item. */
void visit_items(size_t begin, size_t end, void *items);

/* Both return `sum` plus the items of the range. The second stores each running sum too. */
uint32_t add_items(size_t begin, size_t end, const uint32_t *in, uint32_t sum);
uint32_t scan_items(size_t begin, size_t end, const uint32_t *in, uint32_t *out, uint32_t sum);

/* These three take a struct loop_data. Its input is, in turn: the uint32_t steps of each item; a
 * struct sparse_product; and the size_t rows of a Mandelbrot picture that is twice as wide. */
void visit_grains(size_t begin, size_t end, void *data);
void multiply_rows(size_t begin, size_t end, void *data);
void escape_rows(size_t begin, size_t end, void *data);

/* Each inner cell becomes the mean of itself and its four neighbours. Item 0 is the second row. */
void relax_rows(size_t begin, size_t end, void *grids);

/* c += a * b. */
void multiply_blocks(const struct blocks *blocks);

void merge_runs(struct run x, struct run y, uint32_t *out);
/* Overwrites `spare`, which is as long as the input. */
void sort_run(struct run input, uint32_t *out, uint32_t *spare);

#ifdef __cplusplus
}
#endif

#endif
