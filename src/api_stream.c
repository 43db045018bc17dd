/* api_stream.c: the creation of a stream, which chooses a pool and hands over to executor/. */
#include "executor/stream.h"
#include "os/sized.h"
#include "pool.h"

#define LARGEST_SIZE ((size_t)1 << 30)

static bool is_valid(const skua_stream_config *config)
{
    return config->map && config->deliver && config->window > 0 &&
           (config->window <= LARGEST_SIZE || config->window == SKUA_AUTO) &&
           config->item_size <= LARGEST_SIZE && config->scratch_size <= LARGEST_SIZE;
}

skua_status skua_stream_create(skua_stream **stream, skua_pool *pool,
                               const skua_stream_config *config)
{
    if (stream)
        *stream = NULL;
    skua_stream_config complete = SKUA_STREAM_CONFIG_INIT;
    if (!stream || !config || config->size_ > sizeof complete)
        return SKUA_INVALID;
    sized_copy(&complete, sizeof complete, config, config->size_);
    if (!is_valid(&complete))
        return SKUA_INVALID;

    struct sched *sched = pool_sched(pool);
    *stream = sched ? stream_create(sched, &complete) : NULL;
    return *stream ? SKUA_OK : SKUA_NO_RESOURCES;
}
