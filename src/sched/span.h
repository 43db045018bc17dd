/* span.h: the stretches of a thread's time that a timeline or a tracer may want to see.
 *
 * While nobody records, a span costs two predictable branches.
 */
#pragma once

#include "os/clock.h"
#include "os/private_api.h"
#include "os/probe.h"
#include "sched/sched.h"

/* Tracers see these numbers. */
enum activity {
    ACTIVITY_JOB,
    ACTIVITY_STEAL, /* a moment, not a stretch */
    ACTIVITY_TASK,
    ACTIVITY_TEAM,
    ACTIVITY_PARK,
    ACTIVITY_BLOCKING,
    ACTIVITY_GROUP_TASK, /* or a graph's node, or an OpenMP task */
    ACTIVITY_MEMBER,     /* of a gang, or of an OpenMP region */
    ACTIVITY_BARRIER,    /* a member's wait */

    /* Only a timeline sees these. The arrows are moments. */
    ACTIVITY_USER,
    ACTIVITY_ARROW_FROM,
    ACTIVITY_ARROWS_TO
};

struct span {
    struct sched *sched; /* which the thread keeps alive until the span has ended */
    enum activity activity;
    uintptr_t subject; /* the function that runs, or 0 */
    int64_t start;     /* 0 if nobody was recording */
};

/* A span that ends now, or a moment. */
struct span_report {
    struct sched *sched; /* or NULL */
    enum activity activity;
    uint32_t number;  /* of an arrow, or of arrows */
    uint64_t subject; /* the function, or the task that arrows point to */
    int64_t start;
    const char *name; /* or NULL. It lasts only for the call. */
};

/* Called on the span's own thread. */
typedef void (*span_recorder_fn)(const struct span_report *report);

/* NULL while nobody records. relaxed throughout: the recorder orders its own data. */
extern ATOMIC(span_recorder_fn) span_recorder PRIVATE_DATA(span_recorder);

/* The halves of a span that is being recorded. */
int64_t span_open(void) PRIVATE_API(span_open);
void span_close(struct sched *sched, enum activity activity, uintptr_t subject, int64_t start,
                const char *name) PRIVATE_API(span_close);

void span_call_recorded(enum activity activity, void (*fn)(void *), void *arg)
    PRIVATE_API(span_call_recorded);

static inline __attribute__((always_inline)) bool span_is_recording(void)
{
    return __builtin_expect(LOAD(span_recorder, RELAXED) != NULL, 0);
}

static inline __attribute__((always_inline)) struct span
span_begin(struct sched *sched, enum activity activity, uintptr_t subject)
{
    PROBE(begin, (int)activity, (uintptr_t)sched->workers.settings.name, subject);
    struct span span = {sched, activity, subject, 0};
    if (span_is_recording())
        span.start = span_open();
    return span;
}

/* `name` is copied. If it is NULL, the span goes by its function's name, or else its activity's. */
static inline __attribute__((always_inline)) void span_end_named(struct span span, const char *name)
{
    PROBE(end, (int)span.activity, (uintptr_t)span.sched->workers.settings.name, span.subject);
    if (__builtin_expect(span.start != 0, 0))
        span_close(span.sched, span.activity, span.subject, span.start, name);
}

static inline __attribute__((always_inline)) void span_end(struct span span)
{
    span_end_named(span, NULL);
}

/* The same for a span of no pool, as in the OpenMP library. It fires no probe. */
static inline __attribute__((always_inline)) int64_t span_begin_unpooled(void)
{
    return span_is_recording() ? span_open() : 0;
}

static inline __attribute__((always_inline)) void
span_end_unpooled(int64_t start, enum activity activity, uintptr_t subject)
{
    if (__builtin_expect(start != 0, 0))
        span_close(NULL, activity, subject, start, NULL);
}

/* fn(arg) as such a span, for one branch while nobody records. */
static inline __attribute__((always_inline)) void span_call(enum activity activity,
                                                            void (*fn)(void *), void *arg)
{
    if (span_is_recording())
        span_call_recorded(activity, fn, arg);
    else
        fn(arg);
}

/* Name the innermost span that this thread has begun, in place of any name that its end gives. */
void span_rename(const char *name);

/* A span of the program's own, which ends now. It belongs to no pool, and cannot be renamed. */
void span_record_users(int64_t start, const char *name);

/* --- Dependencies, while span_is_recording() ---
 *
 * `task` stands for one run of the successor, and for nothing else in the process. Its arrows are
 * numbered from 0.
 */

/* `time` lies in a predecessor's span, and before it has released the successor: an arrow that ends
 * before it starts is not drawn. */
void span_arrow_from(uint64_t task, uint32_t index, int64_t time) PRIVATE_API(span_arrow_from);

/* In the successor's span, as it begins. */
void span_arrows_to(uint64_t task, uint32_t count) PRIVATE_API(span_arrows_to);
