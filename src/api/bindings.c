/* bindings.c: the initialisers and presets of the headers, as symbols, for bindings. */
#include <skua/bindings.h>
#include <skua/fork.h>

#include <stdalign.h>
#include <string.h>

_Static_assert(alignof(skua_task) <= alignof(void *), "skua_task_size() promises this");

/* Copy the first `size` bytes of a struct, if a struct of its leading fields could be that long. */
#define COPY_LEADING(to, from, size) \
    copy_leading(to, &(from), size, sizeof(from), __alignof__(from))

static skua_status copy_leading(void *to, const void *from, size_t size, size_t full_size,
                                size_t alignment)
{
    if (!to || size == 0 || size > full_size || size % alignment != 0)
        return SKUA_INVALID;
    memcpy(to, from, size);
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
    if ((size_t)preset >= sizeof presets / sizeof *presets || size < presets[preset].least_size)
        return SKUA_INVALID;
    skua_config chosen = presets[preset].config;
    chosen.size_ = (uint32_t)size;
    return COPY_LEADING(config, chosen, size);
}

skua_status skua_loop_options_init_sized(skua_loop_options *options, size_t size)
{
    skua_loop_options defaults = SKUA_LOOP_OPTIONS_INIT;
    defaults.size_ = size;
    return COPY_LEADING(options, defaults, size);
}

skua_status skua_reduce_options_init_sized(skua_reduce_options *options, size_t size)
{
    skua_reduce_options defaults = SKUA_REDUCE_OPTIONS_INIT;
    defaults.size_ = size;
    return COPY_LEADING(options, defaults, size);
}

skua_status skua_stream_config_init_sized(skua_stream_config *config, size_t size)
{
    skua_stream_config defaults = SKUA_STREAM_CONFIG_INIT;
    defaults.size_ = size;
    return COPY_LEADING(config, defaults, size);
}

size_t skua_task_size(void)
{
    return sizeof(skua_task);
}
