/* ips4o.cpp: the in-place parallel super scalar samplesort, on OpenMP's threads. Not stable. */
#include "contestants/inlined_sort.hpp"
#include "harness/contestant.h"

#include <ips4o.hpp>

static int threads;

static void start(const trial *trial)
{
    threads = static_cast<int>(trial->threads);
}

static void sort_inlined(elements all)
{
    with_inlined_comparison(all, [](auto *begin, auto *end, auto less) {
        ips4o::parallel::sort(begin, end, less, threads);
    });
}

contestant this_contestant()
{
    contestant self{};
    self.start = start;
    self.sort_inlined = sort_inlined;
    return self;
}
