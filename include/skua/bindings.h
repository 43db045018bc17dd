/** @file skua/bindings.h
 * Initialisers, presets and snapshots for languages that cannot read a C header.
 *
 * A binding declares a struct's leading fields, as far as it needs them, and passes the size of
 * what it declared. The fields after those keep their defaults. A struct that no call here takes,
 * or that lies inside another, is declared whole, with its `reserved_`.
 */
#ifndef SKUA_BINDINGS_H
#define SKUA_BINDINGS_H

#include <skua/config.h>
#include <skua/loop.h>
#include <skua/reduce.h>
#include <skua/sizing.h>
#include <skua/stream.h>

SKUA_BEGIN_

/** Where a config starts from. */
typedef enum skua_preset {
    SKUA_PRESET_DEFAULT = 0, /**< SKUA_CONFIG_INIT */
    SKUA_PRESET_FIXED,       /**< skua_config_fixed(), and with one thread skua_config_single() */
    SKUA_PRESET_CACHED,      /**< skua_config_cached() */
    SKUA_PRESET_CPU,         /**< skua_config_cpu() */
    SKUA_PRESET_IO           /**< skua_config_io() */
} skua_preset;

/**
 * Set the @p size bytes at @p config to @p preset. @p threads is its argument, if it takes one.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      @p config is ready for changes, or for skua_pool_create().
 * @retval SKUA_INVALID @p config is NULL, @p preset is unknown, or @p size is more than this
 *                      library's skua_config, is not a multiple of its alignment, ends in the
 *                      reserved part of its hooks, or leaves out a field that the preset changes.
 *                      Nothing has been stored.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_config_init_sized(skua_config *config, size_t size,
                                                            skua_preset preset, size_t threads);

/**
 * Set the @p size bytes at @p options to SKUA_LOOP_OPTIONS_INIT.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      @p options is ready.
 * @retval SKUA_INVALID @p options is NULL, or @p size is 0, more than this library's struct, or not
 *                      a multiple of its alignment. Nothing has been stored.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_loop_options_init_sized(skua_loop_options *options,
                                                                  size_t size);

/** As skua_loop_options_init_sized(), for SKUA_REDUCE_OPTIONS_INIT. */
SKUA_API SKUA_MUST_CHECK skua_status skua_reduce_options_init_sized(skua_reduce_options *options,
                                                                    size_t size);

/** As skua_loop_options_init_sized(), for SKUA_STREAM_CONFIG_INIT. */
SKUA_API SKUA_MUST_CHECK skua_status skua_stream_config_init_sized(skua_stream_config *config,
                                                                   size_t size);

/** skua_pool_stats() for a struct of @p size bytes. */
SKUA_API void skua_pool_stats_sized(skua_pool *pool, skua_stats *stats, size_t size);

/** skua_pool_workers() for structs of @p size bytes. */
SKUA_API size_t skua_pool_workers_sized(skua_pool *pool, skua_worker_stats *workers,
                                        size_t capacity, size_t size);

/** skua_advise() for structs of these sizes. */
SKUA_API SKUA_MUST_CHECK skua_status skua_advise_sized(const skua_stats *now,
                                                       const skua_stats *since, size_t stats_size,
                                                       double utilisation, size_t ceiling,
                                                       skua_advice *advice, size_t advice_size);

/**
 * How many bytes to set aside for a skua_task, aligned as a pointer is.
 *
 * Threads: any.
 */
SKUA_API size_t skua_task_size(void);

SKUA_END_

#endif
