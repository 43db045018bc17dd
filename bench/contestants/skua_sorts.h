/* skua_sorts.h: Skua's sort by key and its typed sort. */
#ifndef BENCH_SKUA_SORTS_H
#define BENCH_SKUA_SORTS_H

#include "contestants/skua_pool.h"

static void sort_by_key(struct elements all)
{
    static const skua_key_type types[] = {SKUA_KEY_U32, SKUA_KEY_U64, SKUA_KEY_F64};
    require("skua_sort_by_key",
            skua_sort_by_key(pool, all.base, all.count, all.size, 0, types[all.key]));
}

SKUA_SORT(uint32_t, sort_u32, a, b, (void))
{
    return *a < *b;
}

SKUA_SORT(uint64_t, sort_u64, a, b, (void))
{
    return *a < *b;
}

SKUA_SORT(struct record16, sort_record16, a, b, (void))
{
    return a->key < b->key;
}

static void sort_inlined(struct elements all)
{
    if (all.size == sizeof(uint32_t))
        sort_u32(pool, (uint32_t *)all.base, all.count);
    else if (all.size == sizeof(uint64_t))
        sort_u64(pool, (uint64_t *)all.base, all.count);
    else
        sort_record16(pool, (struct record16 *)all.base, all.count);
}

#endif
