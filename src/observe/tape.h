/* tape.h: each thread's bounded buffer of timeline events.
 *
 * A tape is a ring with one writer, its thread, which never waits: when the ring is full it counts
 * the event as dropped. Readers take turns under the timeline's lock. The first reading after its
 * thread has exited, or after the stop, frees a tape.
 */
#ifndef SKUA_OBSERVE_TAPE_H
#define SKUA_OBSERVE_TAPE_H

#include "os/identity.h"
#include "sched/span.h"

#define TAPE_MAX_EVENTS ((size_t)1 << 24)

struct event {
    int64_t start;
    int64_t end;
    const char *pool; /* its name, which lasts until the event has been read */
    uintptr_t subject;
    enum activity activity;
};

struct tape_reader {
    void (*meet)(const struct identity *thread); /* before a thread's first event */
    void (*read)(const struct identity *thread, const struct event *event);
};

/* In a new child: record nothing, and leave the parent's tapes unread. */
void tapes_forget(void);

/* --- Under the timeline's lock --- */

/* Record spans from now on, in tapes of `capacity` events. False if memory has run out. */
bool tapes_start(size_t capacity);

/* Record no more, and wait for the threads that are in the middle of an event. */
void tapes_stop(void);

/* Hand over the new events. Returns how many more have been dropped. */
uint64_t tapes_read(struct tape_reader reader);

#endif
