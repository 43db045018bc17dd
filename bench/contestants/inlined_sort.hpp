/* inlined_sort.hpp: the types and comparisons with which a sort in C++ meets `sort_inlined`. */
#ifndef BENCH_INLINED_SORT_HPP
#define BENCH_INLINED_SORT_HPP

#include "workloads/elements.h"

#include <functional>

/* Call sort(begin, end, less). */
template <class Sort> static void with_inlined_comparison(elements all, Sort sort)
{
    const auto as = [&](auto *base, auto less) { sort(base, base + all.count, less); };
    if (all.size == sizeof(uint32_t))
        as(static_cast<uint32_t *>(all.base), std::less<uint32_t>());
    else if (all.size == sizeof(uint64_t))
        as(static_cast<uint64_t *>(all.base), std::less<uint64_t>());
    else
        as(static_cast<record16 *>(all.base),
           [](const record16 &a, const record16 &b) { return a.key < b.key; });
}

#endif
