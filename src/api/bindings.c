/* bindings.c: initialisers, presets and snapshots for structs that are declared only in part. */
#include <skua/bindings.h>
#include <skua/fork.h>

#include <stdalign.h>
#include <string.h>

_Static_assert(alignof(skua_task) <= alignof(void *), "skua_task_size() promises this");

/* Copy the first `size` bytes of a config or options, and store that in its first field, size_. */
static skua_status copy_leading(void *to, size_t size, const void *from, size_t whole)
{
    if (!to || size == 0 || size > whole || size % alignof(size_t) != 0)
        return SKUA_INVALID;
    memcpy(memcpy(to, from, size), &size, sizeof size);
    return SKUA_OK;
}

#define END_OF(field) (offsetof(skua_config, field) + sizeof(((skua_config *)NULL)->field))

skua_status skua_config_init_sized(skua_config *config, size_t size, skua_preset preset,
                                   size_t threads)
{
    const struct {
        skua_config config;
        size_t least_size; /* any less, and the preset would silently become another */
    } presets[] = {
        [SKUA_PRESET_DEFAULT] = {SKUA_CONFIG_INIT, END_OF(size_)},
        [SKUA_PRESET_FIXED] = {skua_config_fixed(threads), END_OF(keep_alive_ns)},
        [SKUA_PRESET_CACHED] = {skua_config_cached(threads), END_OF(queue_capacity)},
        [SKUA_PRESET_CPU] = {skua_config_cpu(), END_OF(policy)},
        [SKUA_PRESET_IO] = {skua_config_io(threads), END_OF(grow_first)},
    };
    /* Such a binding lacks the hooks' reserved_, and has its later fields in the wrong place. */
    if (size > offsetof(skua_config, hooks.reserved_) && size < END_OF(hooks))
        return SKUA_INVALID;
    if ((size_t)preset >= sizeof presets / sizeof *presets || size < presets[preset].least_size)
        return SKUA_INVALID;
    return copy_leading(config, size, &presets[preset].config, sizeof *config);
}

skua_status skua_loop_options_init_sized(skua_loop_options *options, size_t size)
{
    return copy_leading(options, size, &(skua_loop_options)SKUA_LOOP_OPTIONS_INIT, sizeof *options);
}

skua_status skua_reduce_options_init_sized(skua_reduce_options *options, size_t size)
{
    return copy_leading(options, size, &(skua_reduce_options)SKUA_REDUCE_OPTIONS_INIT,
                        sizeof *options);
}

skua_status skua_stream_config_init_sized(skua_stream_config *config, size_t size)
{
    return copy_leading(config, size, &(skua_stream_config)SKUA_STREAM_CONFIG_INIT, sizeof *config);
}

/* Copy the fields that both have, and clear any others. Returns `to`, or NULL if `from` is. */
static void *copy_resized(void *to, size_t to_size, const void *from, size_t from_size)
{
    size_t shared = from_size < to_size ? from_size : to_size;
    return from ? memcpy(memset(to, 0, to_size), from, shared) : NULL;
}

void skua_pool_stats_sized(skua_pool *pool, skua_stats *stats, size_t size)
{
    skua_stats whole = skua_pool_stats(pool);
    copy_resized(stats, size, &whole, sizeof whole);
}

skua_status skua_advise_sized(const skua_stats *now, const skua_stats *since, size_t stats_size,
                              double utilisation, size_t ceiling, skua_advice *advice,
                              size_t advice_size)
{
    if (!advice)
        return SKUA_INVALID;
    skua_stats snapshots[2];
    now = copy_resized(&snapshots[0], sizeof *now, now, stats_size);
    since = copy_resized(&snapshots[1], sizeof *since, since, stats_size);
    skua_advice whole;
    skua_status status = skua_advise(now, since, utilisation, ceiling, &whole);
    copy_resized(advice, advice_size, &whole, sizeof whole);
    return status;
}

size_t skua_task_size(void)
{
    return sizeof(skua_task);
}
