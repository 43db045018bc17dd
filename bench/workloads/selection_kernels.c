#include "workloads/selection_kernels.h"

enum {
    BATCH = 64
};

size_t count_kept(size_t begin, size_t end, const uint32_t *in)
{
    uint32_t kept = 0;
    for (size_t i = begin; i < end; i++)
        kept += is_kept(in[i]);
    return kept;
}

size_t copy_kept(size_t begin, size_t end, const uint32_t *in, uint32_t *out)
{
    while (end > begin && !is_kept(in[end - 1]))
        end--;
    size_t kept = 0;
    for (size_t i = begin; i < end; i++) {
        uint32_t item = in[i];
        out[kept] = item;
        kept += is_kept(item);
    }
    return kept;
}

void mark_kept(size_t begin, size_t end, bool *keep, void *in)
{
    const uint32_t *items = in;
    for (size_t i = begin; i < end; i++)
        keep[i - begin] = is_kept(items[i]);
}

size_t find_item(size_t begin, size_t end, const uint32_t *in, uint32_t wanted)
{
    for (; end - begin >= BATCH; begin += BATCH) {
        uint32_t matches = 0;
        for (size_t i = 0; i < BATCH; i++)
            matches += in[begin + i] == wanted;
        if (matches > 0)
            break;
    }
    while (begin < end && in[begin] != wanted)
        begin++;
    return begin;
}

/* relaxed: the end of the loop publishes the result. */
void find_in_tile(size_t begin, size_t end, const uint32_t *in, uint32_t wanted, size_t *lowest)
{
    size_t known = __atomic_load_n(lowest, __ATOMIC_RELAXED);
    size_t place = begin < known ? find_item(begin, end, in, wanted) : end;
    while (place < end && place < known &&
           !__atomic_compare_exchange_n(lowest, &known, place, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}

void count_bins(size_t begin, size_t end, const uint32_t *in, uint32_t *counts)
{
    for (size_t i = begin; i < end; i++)
        counts[bin_of(in[i])]++;
}

void add_bins(uint32_t *counts, const uint32_t *more)
{
    for (size_t bin = 0; bin < BINS; bin++)
        counts[bin] += more[bin];
}
