#include "workloads/solver_kernels.h"

#include <string.h>

enum {
    FOUND_PER_APPEND = 256
};

double gradient_start(size_t begin, size_t end, void *gradient)
{
    const struct gradient g = *(const struct gradient *)gradient;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = begin; i < end; i++) {
        double b = first_value(i);
        g.x[i] = 0;
        g.r[i] = g.p[i] = b;
        sum += b * b;
    }
    return sum;
}

double gradient_apply(size_t begin, size_t end, void *gradient)
{
    const struct gradient g = *(const struct gradient *)gradient;
    const double *left = g.p - 1;
    const double *above = g.p - g.side;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = begin; i < end; i++) {
        double q = 4 * g.p[i] - (left[i] + g.p[i + 1]) - (above[i] + g.p[i + g.side]);
        sum += g.p[i] * q;
        g.q[i] = q;
    }
    return sum;
}

double gradient_move(size_t begin, size_t end, void *gradient)
{
    const struct gradient g = *(const struct gradient *)gradient;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = begin; i < end; i++) {
        double r = g.r[i] - g.alpha * g.q[i];
        g.x[i] += g.alpha * g.p[i];
        g.r[i] = r;
        sum += r * r;
    }
    return sum;
}

void gradient_turn(size_t begin, size_t end, void *gradient)
{
    const struct gradient g = *(const struct gradient *)gradient;
#pragma omp simd
    for (size_t i = begin; i < end; i++)
        g.p[i] = g.r[i] + g.beta * g.p[i];
}

void jacobi_start(size_t begin, size_t end, void *jacobi)
{
    const struct jacobi j = *(const struct jacobi *)jacobi;
    for (size_t row = begin; row < end; row++) {
        size_t first = (row + 1) * (j.side + 2) + 1;
        for (size_t i = first; i < first + j.side; i++)
            j.from[i] = (float)first_value(i);
    }
}

double jacobi_sweep(size_t begin, size_t end, void *jacobi)
{
    const struct jacobi j = *(const struct jacobi *)jacobi;
    size_t width = j.side + 2;
    double sum = 0;
    for (size_t row = begin; row < end; row++) {
        const float *above = j.from + row * width;
        const float *from = above + width;
        const float *below = from + width;
        float *to = j.to + (row + 1) * width;
        float row_sum = 0;
#pragma omp simd reduction(+ : row_sum)
        for (size_t i = 1; i < width - 1; i++) {
            float mean = 0.25F * ((from[i - 1] + from[i + 1]) + (above[i] + below[i]));
            float change = mean - from[i];
            to[i] = mean;
            row_sum += change * change;
        }
        sum += row_sum;
    }
    return sum;
}

/* relaxed throughout: the end of the loop publishes the level. */
static void append(const struct search *search, const uint32_t *found, size_t count)
{
    size_t place = atomic_fetch_add_explicit(search->next_count, count, memory_order_relaxed);
    memcpy(search->next + place, found, count * sizeof *found);
}

void search_expand(size_t begin, size_t end, void *search)
{
    const struct search s = *(const struct search *)search;
    uint32_t found[FOUND_PER_APPEND];
    size_t count = 0;
    for (size_t i = begin; i < end; i++) {
        uint32_t cell = s.frontier[i];
        const uint32_t neighbours[] = {cell - s.width, cell - 1, cell + 1, cell + s.width};
        for (size_t k = 0; k < 4; k++) {
            _Atomic uint32_t *mark = &s.marks[neighbours[k]];
            if (atomic_load_explicit(mark, memory_order_relaxed) < s.first_level &&
                atomic_exchange_explicit(mark, s.next_level, memory_order_relaxed) < s.first_level)
                found[count++] = neighbours[k];
        }
        if (count + 4 > FOUND_PER_APPEND) {
            append(&s, found, count);
            count = 0;
        }
    }
    if (count > 0)
        append(&s, found, count);
}
