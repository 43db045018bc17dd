/* selection_kernels.h: the loop bodies of filter, find and histogram, compiled once at -O3. */
#ifndef BENCH_SELECTION_KERNELS_H
#define BENCH_SELECTION_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BINS = 256
};

static inline bool is_kept(uint32_t item)
{
    return item < 2150000000U;
}

static inline size_t bin_of(uint32_t item)
{
    return item >> 24;
}

/* A filter counts and then copies, or marks and leaves the copying to its runtime. The first two
 * return how many items they keep. Nothing branches on an item, or writes beyond what it keeps. */
size_t count_kept(size_t begin, size_t end, const uint32_t *in);
size_t copy_kept(size_t begin, size_t end, const uint32_t *in, uint32_t *out);
void mark_kept(size_t begin, size_t end, bool *keep, void *in);

/* The first index of `wanted` in the range, or `end`. It compares a vector at a time. */
size_t find_item(size_t begin, size_t end, const uint32_t *in, uint32_t wanted);

/* For runtimes without a search: lower `*lowest` to that index, unless it is below the range. */
void find_in_tile(size_t begin, size_t end, const uint32_t *in, uint32_t wanted, size_t *lowest);

void count_bins(size_t begin, size_t end, const uint32_t *in, uint32_t *counts);
void add_bins(uint32_t *counts, const uint32_t *more);

#ifdef __cplusplus
}
#endif

#endif
