#include "workloads/kernels.h"

#include "workloads/recursive.h"

#include <string.h>

enum {
    STEPS_PER_COST = 10,
    MAX_ESCAPE_STEPS = 256,
    MAX_INSERTION_KEYS = 16
};

void scale_floats(size_t begin, size_t end, void *floats)
{
    float *x = floats;
    for (size_t i = begin; i < end; i++)
        x[i] = x[i] * 0.999F + 0.5F;
}

/* Each step needs the last, and no compiler knows a closed form. */
uint64_t grain_leaf(uint32_t steps, uint64_t seed)
{
    uint64_t state = seed;
    for (uint32_t step = 0; step < steps; step++)
        state = (state ^ state >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return state | 1;
}

void visit_items(size_t begin, size_t end, void *items)
{
    struct costly_item *item = items;
    for (size_t i = begin; i < end; i++)
        item[i].total += grain_leaf(item[i].cost * STEPS_PER_COST, item[i].cost);
}

uint32_t add_items(size_t begin, size_t end, const uint32_t *in, uint32_t sum)
{
    for (size_t i = begin; i < end; i++)
        sum += in[i];
    return sum;
}

uint32_t scan_items(size_t begin, size_t end, const uint32_t *in, uint32_t *out, uint32_t sum)
{
    for (size_t i = begin; i < end; i++)
        out[i] = sum += in[i];
    return sum;
}

void visit_grains(size_t begin, size_t end, void *data)
{
    const struct loop_data *loop = data;
    uint32_t steps = *(const uint32_t *)loop->input;
    for (size_t i = begin; i < end; i++)
        loop->totals[i] += grain_leaf(steps, i + 1);
}

void multiply_rows(size_t begin, size_t end, void *data)
{
    const struct loop_data *loop = data;
    const struct sparse_product *product = loop->input;
    for (size_t row = begin; row < end; row++) {
        double sum = 0;
        for (size_t i = product->row_starts[row]; i < product->row_starts[row + 1]; i++)
            sum += product->values[i] * product->vector[product->columns[i]];
        loop->totals[row] += (uint32_t)sum;
    }
}

static unsigned escape_time(double real, double imaginary)
{
    double x = 0;
    double y = 0;
    unsigned steps = 0;
    for (; steps < MAX_ESCAPE_STEPS && x * x + y * y <= 4; steps++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return steps;
}

void escape_rows(size_t begin, size_t end, void *data)
{
    const struct loop_data *loop = data;
    size_t rows = *(const size_t *)loop->input;
    double pitch = 1.25 / (double)rows;
    for (size_t row = begin; row < end; row++) {
        uint64_t steps = 0;
        for (size_t column = 0; column < 2 * rows; column++)
            steps += escape_time((double)column * pitch - 2, (double)row * pitch);
        loop->totals[row] += steps;
    }
}

void relax_rows(size_t begin, size_t end, void *grids)
{
    const struct grids *pair = grids;
    for (size_t row = begin + 1; row <= end; row++) {
        const float *from = pair->from + row * GRID_SIDE;
        const float *above = from - GRID_SIDE;
        const float *below = from + GRID_SIDE;
        float *to = pair->to + row * GRID_SIDE;
        for (size_t i = 1; i < GRID_SIDE - 1; i++)
            to[i] = 0.2F * (from[i - 1] + from[i] + from[i + 1] + above[i] + below[i]);
    }
}

void multiply_blocks(const struct blocks *blocks)
{
    for (size_t row = 0; row < blocks->rows; row++) {
        double *c = blocks->c + row * blocks->stride;
        for (size_t k = 0; k < blocks->inner; k++) {
            double a = blocks->a[row * blocks->stride + k];
            const double *b = blocks->b + k * blocks->stride;
            for (size_t column = 0; column < blocks->columns; column++)
                c[column] += a * b[column];
        }
    }
}

void merge_runs(struct run x, struct run y, uint32_t *out)
{
    size_t i = 0;
    size_t j = 0;
    while (i < x.count && j < y.count) {
        size_t from_y = y.keys[j] < x.keys[i];
        *out++ = from_y ? y.keys[j] : x.keys[i];
        i += 1 - from_y;
        j += from_y;
    }
    struct run rest = i < x.count ? tail(x, i) : tail(y, j);
    memcpy(out, rest.keys, rest.count * sizeof *out);
}

static void sort_by_insertion(struct run input, uint32_t *out)
{
    for (size_t i = 0; i < input.count; i++) {
        size_t place = i;
        for (; place > 0 && out[place - 1] > input.keys[i]; place--)
            out[place] = out[place - 1];
        out[place] = input.keys[i];
    }
}

void sort_run(struct run input, uint32_t *out, uint32_t *spare)
{
    if (input.count <= MAX_INSERTION_KEYS) {
        sort_by_insertion(input, out);
        return;
    }
    size_t half = input.count / 2;
    sort_run(head(input, half), spare, out);
    sort_run(tail(input, half), spare + half, out + half);
    struct run halves = {spare, input.count};
    merge_runs(head(halves, half), tail(halves, half), out);
}
