/* algorithms.c: tiles, reduce, scan and sort, which choose a pool and hand over. */
#include "algorithms/reduce.h"
#include "algorithms/scan.h"
#include "algorithms/sort.h"
#include "api/options.h"
#include "api/pool.h"
#include "os/guard.h"
#include "parallel/tiles.h"

#include <assert.h>
#include <skua/sort.h>

int skua_for_tiles(skua_pool *pool, skua_tile area, size_t tile_rows, size_t tile_columns,
                   int (*body)(skua_tile tile, size_t participant, void *arg), void *arg,
                   const skua_loop_options *options)
{
    assert(body && "skua_for_tiles: body is NULL");
    struct tiles_spec spec = {area, tile_rows, tile_columns,
                              body, arg,       loop_options_resolve(options)};
    int code;
    GUARDED(code = tiles_run(pool_sched(pool), &spec));
    return code;
}

/* False if the reduction is invalid. */
static bool prepare(struct reduction *reduction, const skua_reduce_options *options)
{
    const skua_reducer *reducer = reduction->reducer;
    /* No real value comes near the limit, which keeps the size of a slot from overflowing. */
    return reducer && reducer->value_size > 0 && reducer->value_size <= SIZE_MAX / 4 &&
           reducer->identity && reducer->fold && reducer->combine && reduction->result &&
           reduction->result != reducer->identity &&
           reduce_options_resolve(options, &reduction->options);
}

skua_status skua_reduce(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
                        void *arg, void *result, const skua_reduce_options *options)
{
    struct reduction reduction = {begin, end, reducer, NULL, arg, result, {0}};
    skua_status status = SKUA_INVALID;
    if (prepare(&reduction, options))
        GUARDED(status = reduce_run(pool_sched(pool), &reduction));
    return status;
}

skua_status skua_scan(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
                      void (*write)(size_t begin, size_t end, void *prefix, void *arg), void *arg,
                      void *result, const skua_reduce_options *options)
{
    struct reduction reduction = {begin, end, reducer, write, arg, result, {0}};
    skua_status status = SKUA_INVALID;
    if (write && prepare(&reduction, options))
        GUARDED(status = scan_run(pool_sched(pool), &reduction));
    return status;
}

void skua_sort(skua_pool *pool, void *base, size_t count, size_t size,
               int (*compare)(const void *a, const void *b, void *arg), void *arg)
{
    assert(compare && "skua_sort: compare is NULL");
    assert((base || count == 0) && "skua_sort: base is NULL");
    struct sort_spec spec = {base, count, size, compare, arg};
    GUARDED(sort_run(pool_sched(pool), &spec));
}
