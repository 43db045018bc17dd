/* kernels.h: loop bodies. They are compiled once, at -O3, so all contestants run the same code. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct costly_item {
    uint64_t total; /* each visit adds the same amount */
    uint32_t cost;  /* in units of some 15 ns */
};

/* x[i] = x[i] * 0.999f + 0.5f, over an array of float. */
void scale_floats(size_t begin, size_t end, void *floats);

/* Compute for as long as each item's cost says, over an array of struct costly_item. */
void visit_items(size_t begin, size_t end, void *items);

/* Both return `sum` plus the items of the range. The second stores each running sum too. */
uint32_t add_items(size_t begin, size_t end, const uint32_t *in, uint32_t sum);
uint32_t scan_items(size_t begin, size_t end, const uint32_t *in, uint32_t *out, uint32_t sum);

#ifdef __cplusplus
}
#endif

#endif
