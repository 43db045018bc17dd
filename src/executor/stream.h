/* stream.h: creating a stream. skua/stream.h declares the rest. */
#ifndef SKUA_EXECUTOR_STREAM_H
#define SKUA_EXECUTOR_STREAM_H

#include <skua/stream.h>

struct sched;

/* From a valid config. NULL if memory has run out. */
skua_stream *stream_create(struct sched *sched, const skua_stream_config *config);

#endif
