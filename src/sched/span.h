/* span.h: the stretches of a thread's time that a timeline or a tracer may want to see.
 *
 * While nobody records, a span costs two predictable branches.
 */
#pragma once

#include "os/clock.h"
#include "os/probe.h"
#include "sched/sched.h"

/* Tracers see these numbers. */
enum activity {
    ACTIVITY_JOB,
    ACTIVITY_STEAL, /* a moment, not a stretch */
    ACTIVITY_TASK,
    ACTIVITY_TEAM,
    ACTIVITY_PARK,
    ACTIVITY_BLOCKING
};

struct span {
    struct sched *sched; /* which the thread keeps alive until the span has ended */
    enum activity activity;
    uintptr_t subject; /* the function that runs, or 0 */
    int64_t start;     /* 0 if nobody was recording */
};

/* Called on the span's own thread, as it ends. */
typedef void (*span_recorder_fn)(struct span span);

/* NULL while nobody records. relaxed throughout: the recorder orders its own data. */
extern ATOMIC(span_recorder_fn) span_recorder;

void span_record(struct sched *sched, enum activity activity, uintptr_t subject, int64_t start);

static inline __attribute__((always_inline)) struct span
span_begin(struct sched *sched, enum activity activity, uintptr_t subject)
{
    PROBE(begin, (int)activity, (uintptr_t)sched->workers.settings.name, subject);
    struct span span = {sched, activity, subject, 0};
    if (__builtin_expect(LOAD(span_recorder, RELAXED) != NULL, 0))
        span.start = clock_now();
    return span;
}

static inline __attribute__((always_inline)) void span_end(struct span span)
{
    PROBE(end, (int)span.activity, (uintptr_t)span.sched->workers.settings.name, span.subject);
    if (__builtin_expect(span.start != 0, 0))
        span_record(span.sched, span.activity, span.subject, span.start);
}
