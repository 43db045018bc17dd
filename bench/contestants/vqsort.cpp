/* vqsort.cpp: Highway's vectorised quicksort, which uses one thread and sorts only numbers. */
#include "harness/contestant.h"

#include <hwy/contrib/sort/vqsort.h>

static void sort_numbers(elements all)
{
    static const hwy::Sorter sort;
    if (all.key == KEY_U32)
        sort(static_cast<uint32_t *>(all.base), all.count, hwy::SortAscending());
    else if (all.key == KEY_U64)
        sort(static_cast<uint64_t *>(all.base), all.count, hwy::SortAscending());
    else
        sort(static_cast<double *>(all.base), all.count, hwy::SortAscending());
}

contestant this_contestant()
{
    contestant self{};
    self.sort_numbers = sort_numbers;
    return self;
}
