#include "api/options.h"

#include "os/sized.h"

#include <assert.h>

#define LARGEST_STREAM_SIZE ((size_t)1 << 30)

/* A designated initialiser leaves size_ zero, which for ever means the fields of release 0.1. */
#define UNSIZED_LOOP_OPTIONS (3 * sizeof(size_t) + sizeof(void (*)(void)))
#define UNSIZED_REDUCE_OPTIONS (3 * sizeof(size_t))

_Static_assert(sizeof(skua_loop_options) == UNSIZED_LOOP_OPTIONS &&
                   sizeof(skua_reduce_options) == UNSIZED_REDUCE_OPTIONS,
               "a designated initialiser could not set the new field: give each call that takes "
               "these options an inline front that fills in size_, and keep its symbol as it is");

/* Copy `given` over the defaults, taking it for `unsized` bytes if it does not say. False if that
 * is none, or it comes from a newer header: it may ask for something that would be ignored. */
#define OVERLAY(defaults, given, unsized) \
    (!(given) ||                          \
     overlay(defaults, sizeof *(defaults), given, (given)->size_ ? (given)->size_ : (unsized)))

static bool overlay(void *defaults, size_t size, const void *given, size_t given_size)
{
    sized_copy(defaults, size, given, given_size);
    return given_size > 0 && given_size <= size;
}

skua_loop_options loop_options_resolve(const skua_loop_options *given)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    bool valid = OVERLAY(&options, given, UNSIZED_LOOP_OPTIONS);
    assert(valid && "options: uninitialised, or from newer headers than this library's");
    (void)valid;
    if (options.grain == 0 || options.grain == SKUA_AUTO)
        options.grain = 1;
    return options;
}

bool reduce_options_resolve(const skua_reduce_options *given, skua_reduce_options *options)
{
    *options = (skua_reduce_options)SKUA_REDUCE_OPTIONS_INIT;
    bool valid = OVERLAY(options, given, UNSIZED_REDUCE_OPTIONS);
    if (options->block == SKUA_AUTO)
        options->block = 0;
    return valid;
}

bool stream_config_resolve(const skua_stream_config *given, skua_stream_config *config)
{
    *config = (skua_stream_config)SKUA_STREAM_CONFIG_INIT;
    return OVERLAY(config, given, 0) && config->map && config->deliver && config->window > 0 &&
           (config->window <= LARGEST_STREAM_SIZE || config->window == SKUA_AUTO) &&
           config->item_size <= LARGEST_STREAM_SIZE && config->scratch_size <= LARGEST_STREAM_SIZE;
}
