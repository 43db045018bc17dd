/* trace_format.h: a timeline's events as Chrome trace JSON. Each is written after a comma. */
#pragma once

#include "observe/trace_buffer.h"

#include <stdio.h>

struct trace_format {
    FILE *out;
    int64_t origin;  /* the time that is written as 0 */
    void *functions; /* those whose names have been looked up, as a tree of tsearch() */
};

void trace_format_thread(struct trace_format *format, const struct identity *thread);
void trace_format_event(struct trace_format *format, const struct identity *thread,
                        const struct event *event);

void trace_format_destroy(struct trace_format *format);
