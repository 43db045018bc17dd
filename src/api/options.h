/* options.h: checking a user's options or stream config, and filling in what it leaves to Skua.
 *
 * Each takes NULL for the defaults, and a struct from an older header. Options may also come from a
 * designated initialiser. A config may not, because zero is not the default of all its fields.
 */
#pragma once

#include <skua/loop.h>
#include <skua/reduce.h>
#include <skua/stream.h>

/* A loop has no status to refuse them with, so invalid ones break a precondition. */
skua_loop_options loop_options_resolve(const skua_loop_options *given);

/* False if `given` is invalid. */
bool reduce_options_resolve(const skua_reduce_options *given, skua_reduce_options *options);
bool stream_config_resolve(const skua_stream_config *given, skua_stream_config *config);
