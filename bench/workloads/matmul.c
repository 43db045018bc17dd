/* matmul.c: C += A * B on square matrices of doubles, by halving the longest side. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"
#include "workloads/keys.h"

#include <stdlib.h>

enum {
    ORDER = 512,
    QUICK_ORDER = 75,
    LEAF_SIDE = 32,
    /* Rows that lie a power of two apart would compete for the same few cache sets. */
    ROW_PADDING = CACHE_LINE / sizeof(double),
    /* Small whole numbers keep every sum exact, in any order. */
    ENTRY_BOUND = 16
};

struct product {
    const struct contestant *contestant;
    struct blocks blocks;
};

struct passes {
    struct product whole;
    unsigned count;
};

static void multiply(void *arg)
{
    const struct product *whole = arg;
    const struct blocks *all = &whole->blocks;
    if (all->rows <= LEAF_SIDE && all->columns <= LEAF_SIDE && all->inner <= LEAF_SIDE) {
        multiply_blocks(all);
        return;
    }
    struct product low = *whole;
    struct product high = *whole;
    if (all->inner > all->rows && all->inner > all->columns) {
        size_t half = low.blocks.inner /= 2;
        high.blocks.inner -= half;
        high.blocks.a += half;
        high.blocks.b += half * all->stride;
        /* These halves add to the same block of C, so they take turns. */
        multiply(&low);
        multiply(&high);
        return;
    }
    if (all->rows >= all->columns) {
        size_t half = low.blocks.rows /= 2;
        high.blocks.rows -= half;
        high.blocks.a += half * all->stride;
        high.blocks.c += half * all->stride;
    } else {
        size_t half = low.blocks.columns /= 2;
        high.blocks.columns -= half;
        high.blocks.b += half;
        high.blocks.c += half;
    }
    whole->contestant->join(multiply, &low, multiply, &high);
}

static void pass(void *arg)
{
    struct passes *passes = arg;
    multiply(&passes->whole);
    passes->count++;
}

static double dot(const double *x, const double *y, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Freivalds' check, which takes quadratic time: C v must be passes * A (B v). */
static void check(const struct blocks *all, unsigned passes)
{
    size_t order = all->rows;
    double v[ORDER];
    double bv[ORDER];
    for (uint32_t i = 0; i < order; i++)
        v[i] = 1 + random_key(i) % ORDER;
    for (size_t i = 0; i < order; i++)
        bv[i] = dot(all->b + i * all->stride, v, order);
    for (size_t i = 0; i < order; i++)
        if (dot(all->c + i * all->stride, v, order) !=
            passes * dot(all->a + i * all->stride, bv, order))
            fail("row %zu of the product is wrong", i);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)params;
    size_t order = trial->quick ? QUICK_ORDER : ORDER;
    size_t stride = order + ROW_PADDING;
    size_t size = order * stride;
    double *entries = allocate(3 * size, sizeof *entries);
    for (uint32_t i = 0; i < 2 * size; i++)
        entries[i] = random_key(i) % ENTRY_BOUND;
    struct blocks all = {entries, entries + size, entries + 2 * size, order, order, order, stride};
    struct passes passes = {{contestant, all}, 0};

    struct sample sample = time_forks(contestant, trial, pass, &passes, MILLISECOND);
    check(&all, passes.count);
    free(entries);
    return sample;
}

static const struct method product_time = {.unit = "ms", .suits = joins, .measure = measure};

const struct workload matmul_workloads[] = {
    {"matmul", FAMILY_COARSE_FORK, "a recursive product of 512 x 512 doubles", &product_time, NULL},
    {0},
};
