#include "options.h"

#include "os/sized.h"

#include <assert.h>

#define LARGEST_STREAM_SIZE ((size_t)1 << 30)

/* Copy `given` over the defaults. False if it did not start from its initialiser, or comes from a
 * newer header: either way, it may ask for something that would be ignored. */
#define OVERLAY(defaults, given) \
    (!(given) || overlay(defaults, sizeof *(defaults), given, (given)->size_))

static bool overlay(void *defaults, size_t size, const void *given, size_t given_size)
{
    sized_copy(defaults, size, given, given_size);
    return given_size > 0 && given_size <= size;
}

skua_loop_options loop_options_resolve(const skua_loop_options *given)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    bool valid = OVERLAY(&options, given);
    assert(valid && "options: must start as this library's SKUA_LOOP_OPTIONS_INIT");
    (void)valid;
    if (options.grain == SKUA_AUTO)
        options.grain = 1;
    return options;
}

bool reduce_options_resolve(const skua_reduce_options *given, skua_reduce_options *options)
{
    *options = (skua_reduce_options)SKUA_REDUCE_OPTIONS_INIT;
    bool valid = OVERLAY(options, given);
    if (options->block == SKUA_AUTO)
        options->block = 0;
    return valid;
}

bool stream_config_resolve(const skua_stream_config *given, skua_stream_config *config)
{
    *config = (skua_stream_config)SKUA_STREAM_CONFIG_INIT;
    return OVERLAY(config, given) && config->map && config->deliver && config->window > 0 &&
           (config->window <= LARGEST_STREAM_SIZE || config->window == SKUA_AUTO) &&
           config->item_size <= LARGEST_STREAM_SIZE && config->scratch_size <= LARGEST_STREAM_SIZE;
}
