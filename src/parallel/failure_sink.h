/* failure_sink.h: where a failure goes that no call has reported by the time that its group or
 * stream is destroyed. */
#ifndef SKUA_PARALLEL_FAILURE_SINK_H
#define SKUA_PARALLEL_FAILURE_SINK_H

#include <skua/config.h>

struct failure_sink {
    void (*report)(void *arg, const skua_job *task, int code);
    void *arg;
};

#endif
