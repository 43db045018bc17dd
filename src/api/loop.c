/* loop.c: the loop calls, which choose a pool and hand over to parallel/. */
#include "parallel/loop.h"
#include "api/options.h"
#include "api/pool.h"
#include "os/guard.h"

#include <assert.h>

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
        .options = SKUA_LOOP_OPTIONS_INIT,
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
        .options = loop_options_resolve(options),
        .progress_arg = arg,
    };
    int code;
    GUARDED(code = loop_run(pool_sched(pool), &spec));
    return code;
}

size_t skua_loop_participants(skua_pool *pool, const skua_loop_options *options)
{
    size_t cap = loop_options_resolve(options).max_participants;
    struct sched *sched;
    size_t count;
    GUARDED(sched = pool_sched(pool),
            count = sched ? default_size_answer(sched, cap > 0 ? cap : SIZE_MAX) : 1);
    return count;
}
