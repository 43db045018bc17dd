/* skua_selection.h: filter, find and histogram, in Skua's plain forms. C and C++. */
#ifndef BENCH_SKUA_SELECTION_H
#define BENCH_SKUA_SELECTION_H

#include "contestants/skua_pool.h"
#include "workloads/selection_kernels.h"

static size_t filter(const uint32_t *in, size_t count, uint32_t *out)
{
    return skua_filter(pool, in, count, sizeof *in, out, mark_kept, (void *)in);
}

struct needle {
    const uint32_t *in;
    uint32_t wanted;
};

static size_t search_range(size_t begin, size_t end, void *arg)
{
    const struct needle *needle = (const struct needle *)arg;
    return find_item(begin, end, needle->in, needle->wanted);
}

static size_t find(const uint32_t *in, size_t count, uint32_t wanted)
{
    struct needle needle = {in, wanted};
    return skua_find(pool, 0, count, search_range, &needle);
}

static void fold_bins(size_t begin, size_t end, void *counts, void *in)
{
    count_bins(begin, end, (const uint32_t *)in, (uint32_t *)counts);
}

static void combine_bins(void *counts, const void *more, void *in)
{
    (void)in;
    add_bins((uint32_t *)counts, (const uint32_t *)more);
}

static void histogram(const uint32_t *in, size_t count, uint32_t *counts)
{
    static const skua_reducer bins = {BINS * sizeof *counts, NULL, fold_bins, combine_bins};
    require("skua_accumulate", skua_accumulate(pool, 0, count, &bins, (void *)in, counts, NULL));
}

#endif
