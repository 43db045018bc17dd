/* stream.c: the creation of a stream, which chooses a pool and hands over to parallel/. */
#include "parallel/stream.h"
#include "api/options.h"
#include "api/pool.h"
#include "os/guard.h"

static skua_stream *create(skua_pool *pool, const skua_stream_config *config)
{
    struct sched *sched = pool_sched(pool);
    if (!sched)
        return NULL;
    struct failure_sink sink = {failures_report_stream, executor_failures(executor_of(sched))};
    return stream_create(sched, config, sink);
}

skua_status skua_stream_create(skua_stream **stream, skua_pool *pool,
                               const skua_stream_config *config)
{
    if (stream)
        *stream = NULL;
    skua_stream_config resolved;
    if (!stream || !stream_config_resolve(config, &resolved))
        return SKUA_INVALID;

    GUARDED(*stream = create(pool, &resolved));
    return *stream ? SKUA_OK : SKUA_NO_RESOURCES;
}
