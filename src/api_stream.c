/* api_stream.c: the creation of a stream, which chooses a pool and hands over to executor/. */
#include "executor/stream.h"
#include "options.h"
#include "os/guard.h"
#include "pool.h"

skua_status skua_stream_create(skua_stream **stream, skua_pool *pool,
                               const skua_stream_config *config)
{
    if (stream)
        *stream = NULL;
    skua_stream_config resolved;
    if (!stream || !stream_config_resolve(config, &resolved))
        return SKUA_INVALID;

    struct sched *sched;
    GUARDED(sched = pool_sched(pool), *stream = sched ? stream_create(sched, &resolved) : NULL);
    return *stream ? SKUA_OK : SKUA_NO_RESOURCES;
}
