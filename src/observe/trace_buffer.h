/* trace_buffer.h: each thread's bounded buffer of timeline events.
 *
 * A buffer is a ring with one writer, its thread, which never waits: when the ring is full it
 * counts the event as dropped. Readers take turns under the timeline's lock. The first reading
 * after its thread has exited, or after the stop, frees a buffer.
 */
#pragma once

#include "os/thread.h"
#include "sched/span.h"

#define TRACE_BUFFER_MAX_EVENTS ((size_t)1 << 24)

struct event {
    int64_t start;
    int64_t end;
    const char *pool; /* its name, which lasts until the event has been read; or NULL */
    char *name;       /* the event's own copy, or NULL */
    uint64_t subject;
    enum activity activity;
    uint32_t number;
};

struct trace_buffer_reader {
    void (*meet)(const struct identity *thread); /* before a thread's first event */
    void (*read)(const struct identity *thread, const struct event *event);
};

/* In a new child: record nothing, and leave the parent's buffers unread. */
void trace_buffers_forget(void);

/* --- Under the timeline's lock --- */

/* Record spans from now on, in buffers of `capacity` events. False if memory has run out. */
bool trace_buffers_start(size_t capacity);

/* Record no more, and wait for the threads that are in the middle of an event. */
void trace_buffers_stop(void);

/* Hand over the new events. Returns how many more have been dropped. */
uint64_t trace_buffers_read(struct trace_buffer_reader reader);
