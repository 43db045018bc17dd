/* loop.c: the loop calls, which choose a pool and hand over to parallel/. */
#include "parallel/loop.h"
#include "api/pool.h"
#include "api/structs.h"
#include "os/guard.h"
#include "parallel/tiles.h"

#include <assert.h>

/* A loop has no status to refuse its options with, so invalid ones break a precondition. */
static inline struct loop_options read_options(const skua_loop_options *given)
{
    skua_loop_options options = {0};
    bool is_valid = READ_OVER(&options, given);
    assert(is_valid && "options: uninitialised, or from newer headers than this library's");
    (void)is_valid;
    size_t grain = options.grain == SKUA_AUTO ? 0 : options.grain;
    return (struct loop_options){grain, options.max_participants, options.progress};
}

void skua_for(skua_pool *pool, size_t begin, size_t end,
              void (*body)(size_t begin, size_t end, void *arg), void *arg)
{
    assert(body && "skua_for: body is NULL");
    struct loop_spec spec = {
        .begin = begin,
        .end = end,
        .plain_body = body,
        .arg = arg,
        .identity = (uintptr_t)body,
    };
    GUARDED(loop_run(pool_sched(pool), &spec));
}

int skua_for_with(skua_pool *pool, size_t begin, size_t end,
                  int (*body)(size_t begin, size_t end, size_t participant, void *arg), void *arg,
                  const skua_loop_options *options)
{
    assert(body && "skua_for_with: body is NULL");
    struct loop_spec spec = {
        .begin = begin,
        .end = end,
        .body = body,
        .arg = arg,
        .identity = (uintptr_t)body,
        .options = read_options(options),
    };
    int code;
    GUARDED(code = loop_run(pool_sched(pool), &spec));
    return code;
}

int skua_for_tiles(skua_pool *pool, skua_tile area, size_t tile_rows, size_t tile_columns,
                   int (*body)(skua_tile tile, size_t participant, void *arg), void *arg,
                   const skua_loop_options *options)
{
    assert(body && "skua_for_tiles: body is NULL");
    struct tiles_spec spec = {area, tile_rows, tile_columns, body, arg, read_options(options)};
    int code;
    GUARDED(code = tiles_run(pool_sched(pool), &spec));
    return code;
}

size_t skua_loop_participants(skua_pool *pool, const skua_loop_options *options)
{
    size_t cap = read_options(options).max_participants;
    struct sched *sched;
    size_t count;
    GUARDED(sched = pool_sched(pool),
            count = sched ? default_size_answer(sched, cap > 0 ? cap : SIZE_MAX) : 1);
    return count;
}
