/* stream.h: creating a stream. skua/stream.h declares the rest. */
#ifndef SKUA_PARALLEL_STREAM_H
#define SKUA_PARALLEL_STREAM_H

#include "parallel/failure_sink.h"

#include <skua/stream.h>

struct sched;

/* From a valid config. NULL if memory has run out. */
skua_stream *stream_create(struct sched *sched, const skua_stream_config *config,
                           struct failure_sink sink);

#endif
