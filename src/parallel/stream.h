/* stream.h: creating a stream. skua/stream.h declares the rest. */
#pragma once

#include "parallel/owned_team.h"

#include <skua/stream.h>

/* From a valid config. NULL if memory has run out. */
skua_stream *stream_create(struct sched *sched, const skua_stream_config *config,
                           struct failure_sink sink);
