/* solver_kernels.h: the loop bodies of the solvers. Each runs over a square grid. */
#ifndef BENCH_SOLVER_KERNELS_H
#define BENCH_SOLVER_KERNELS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Irregular, and cheap beside a step. */
static inline int32_t first_value(size_t index)
{
    return (int32_t)((uint32_t)index * 2654435761U >> 24) + 1;
}

/* Conjugate gradient, in the usual letters. An item is an unknown. Each row of the grid continues
 * in the next, and `p` has a row of zeros at either end, so no unknown is a special case. */
struct gradient {
    size_t side;
    double *x, *r, *p, *q;
    double alpha, beta;
};

double gradient_start(size_t begin, size_t end, void *gradient); /* x = 0; r = p = b; gives r . r */
double gradient_apply(size_t begin, size_t end, void *gradient); /* q = A p; gives p . q */
double gradient_move(size_t begin, size_t end, void *gradient);  /* x, r by alpha; gives r . r */
void gradient_turn(size_t begin, size_t end, void *gradient);    /* p = r + beta p */

/* Jacobi's method. An item is a row. A border of zeros makes each grid two cells wider. */
struct jacobi {
    size_t side;
    float *from, *to;
};

void jacobi_start(size_t begin, size_t end, void *jacobi);
/* Each cell becomes the mean of its four neighbours. Gives the sum of the squared changes. */
double jacobi_sweep(size_t begin, size_t end, void *jacobi);

/* One level of a breadth-first search. An item is a cell of the frontier. */
struct search {
    uint32_t width;          /* with the border, whose cells count as reached */
    _Atomic uint32_t *marks; /* levels count on from search to search, so none needs clearing */
    uint32_t first_level;    /* a cell with a lower mark has not been reached */
    uint32_t next_level;
    const uint32_t *frontier;
    uint32_t *next;
    atomic_size_t *next_count;
};

void search_expand(size_t begin, size_t end, void *search);

#endif
