#include "workloads/kernels.h"

#include "workloads/recursive.h"

enum {
    STEPS_PER_COST = 10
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
