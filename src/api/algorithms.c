/* algorithms.c: the algorithms, which choose a pool and hand over. */
#include "algorithms/accumulate.h"
#include "algorithms/filter.h"
#include "algorithms/find.h"
#include "algorithms/reduce.h"
#include "algorithms/sort.h"
#include "algorithms/sort_by_key.h"
#include "api/pool.h"
#include "api/structs.h"
#include "os/guard.h"

#include <assert.h>
#include <skua/filter.h>
#include <skua/sort.h>

/* False if the reduction is invalid, whether or not it needs an identity. */
static inline bool prepare(struct reduction *reduction, const skua_reduce_options *given)
{
    const skua_reducer *reducer = reduction->reducer;
    if (given) {
        skua_reduce_options options = {0};
        if (!READ_OVER(&options, given))
            return false;
        reduction->block = options.block == SKUA_AUTO ? 0 : options.block;
        reduction->max_participants = options.max_participants;
    }
    /* No real value comes near the limit, which keeps the size of a slot from overflowing. */
    return reducer && reducer->value_size > 0 && reducer->value_size <= SIZE_MAX / 4 &&
           reducer->fold && reducer->combine && reduction->result &&
           reduction->result != reducer->identity;
}

skua_status skua_reduce(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
                        void *arg, void *result, const skua_reduce_options *options)
{
    struct reduction reduction = {begin, end, reducer, NULL, arg, result, 0, 0, 0};
    skua_status status = SKUA_INVALID;
    if (prepare(&reduction, options) && reducer->identity)
        GUARDED(status = reduce_run(pool_sched(pool), &reduction));
    return status;
}

skua_status skua_accumulate(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
                            void *arg, void *total, const skua_reduce_options *options)
{
    struct reduction reduction = {begin, end, reducer, NULL, arg, total, 0, 0, 0};
    if (!prepare(&reduction, options))
        return SKUA_INVALID;
    GUARDED(accumulate_run(pool_sched(pool), &reduction));
    return SKUA_OK;
}

size_t skua_find(skua_pool *pool, size_t begin, size_t end,
                 size_t (*search)(size_t begin, size_t end, void *arg), void *arg)
{
    assert(search && "skua_find: search is NULL");
    size_t match;
    GUARDED(match = find_run(pool_sched(pool), begin, end, search, arg));
    return match;
}

size_t skua_filter(skua_pool *pool, const void *in, size_t count, size_t size, void *out,
                   void (*test)(size_t begin, size_t end, bool *keep, void *arg), void *arg)
{
    assert(test && "skua_filter: test is NULL");
    assert(((in && out) || count == 0) && "skua_filter: in or out is NULL");
    struct filter_spec spec = {in, count, size, out, test, arg};
    size_t kept;
    GUARDED(kept = filter_run(pool_sched(pool), &spec));
    return kept;
}

size_t skua_partition(skua_pool *pool, void *base, size_t count, size_t size,
                      void (*test)(size_t begin, size_t end, bool *keep, void *arg), void *arg)
{
    assert(test && "skua_partition: test is NULL");
    assert((base || count == 0) && "skua_partition: base is NULL");
    struct filter_spec spec = {base, count, size, base, test, arg};
    size_t passed;
    GUARDED(passed = partition_run(pool_sched(pool), &spec));
    return passed;
}

skua_status skua_scan(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
                      void (*write)(size_t begin, size_t end, void *prefix, void *arg), void *arg,
                      void *result, const skua_reduce_options *options)
{
    struct reduction reduction = {begin, end, reducer, write, arg, result, 0, 0, 0};
    skua_status status = SKUA_INVALID;
    if (write && prepare(&reduction, options) && reducer->identity)
        GUARDED(status = reduce_run(pool_sched(pool), &reduction));
    return status;
}

void skua_sort(skua_pool *pool, void *base, size_t count, size_t size,
               int (*compare)(const void *a, const void *b, void *arg), void *arg)
{
    assert(compare && "skua_sort: compare is NULL");
    assert((base || count == 0) && "skua_sort: base is NULL");
    skua_order_ order = {.size = size, .compare = compare, .arg = arg};
    GUARDED(sort_run(pool_sched(pool), base, count, &order, NULL));
}

void skua_sort_v1_(skua_pool *pool, void *base, size_t count, const skua_order_ *order,
                   const skua_kernels_ *kernels)
{
    assert((base || count == 0) && "SKUA_SORT: base is NULL");
    GUARDED(sort_run(pool_sched(pool), base, count, order, kernels));
}

skua_status skua_sort_by_key(skua_pool *pool, void *base, size_t count, size_t size,
                             size_t key_offset, skua_key_type type)
{
    struct sort_key key;
    if (!sort_key_init(&key, type, key_offset) || size < key.width ||
        key_offset > size - key.width || count > PTRDIFF_MAX / size || (!base && count > 0))
        return SKUA_INVALID;
    GUARDED(sort_by_key_run(pool_sched(pool), base, count, size, &key));
    return SKUA_OK;
}
