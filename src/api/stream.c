/* stream.c: the creation of a stream, which chooses a pool and hands over to parallel/. */
#include "parallel/stream.h"
#include "api/pool.h"
#include "api/structs.h"
#include "os/guard.h"

#define LARGEST_SIZE ((size_t)1 << 30)
#define MOST_STAGES 256 /* a member looks at each of them between batches */

static bool has_valid_stages(const skua_stream_config *config)
{
    if (config->map)
        return config->deliver && !config->stages && config->stage_count == 0;
    if (!config->stages || config->stage_count == 0 || config->stage_count > MOST_STAGES)
        return false;
    for (const skua_stage *stage = config->stages; stage < config->stages + config->stage_count;
         stage++)
        if (!stage->fn || (unsigned)stage->mode > SKUA_SERIAL_ANY_ORDER || !IS_UNDERSTOOD(stage))
            return false;
    return true;
}

static bool is_valid(const skua_stream_config *config)
{
    return config->size_ > 0 && has_valid_stages(config) && config->window > 0 &&
           (config->window <= LARGEST_SIZE || config->window == SKUA_AUTO) &&
           config->item_size <= LARGEST_SIZE && config->scratch_size <= LARGEST_SIZE;
}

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
    skua_stream_config whole = SKUA_STREAM_CONFIG_INIT;
    if (!stream || !READ_OVER(&whole, config) || !is_valid(&whole))
        return SKUA_INVALID;

    GUARDED(*stream = create(pool, &whole));
    return *stream ? SKUA_OK : SKUA_NO_RESOURCES;
}
