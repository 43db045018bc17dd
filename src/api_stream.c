/* api_stream.c: the creation of a stream, which chooses a pool and hands over to executor/. */
#include "executor/stream.h"
#include "os/sized.h"
#include "pool.h"

skua_status skua_stream_create(skua_stream **stream, skua_pool *pool,
                               const skua_stream_config *config)
{
    if (stream)
        *stream = NULL;
    skua_stream_config complete = SKUA_STREAM_CONFIG_INIT;
    if (!stream || !config || config->size_ > sizeof complete)
        return SKUA_INVALID;
    sized_copy(&complete, sizeof complete, config, config->size_);
    if (!complete.map || !complete.deliver || complete.window == 0)
        return SKUA_INVALID;

    struct sched *sched = pool_sched(pool);
    *stream = sched ? stream_create(sched, &complete) : NULL;
    return *stream ? SKUA_OK : SKUA_NO_RESOURCES;
}
