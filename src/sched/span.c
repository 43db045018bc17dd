#include "sched/span.h"

ATOMIC(span_recorder_fn) span_recorder;

static void send(struct span_report report)
{
    span_recorder_fn record = LOAD(span_recorder, RELAXED);
    if (record)
        record(&report);
}

void span_record(struct sched *sched, enum activity activity, uintptr_t subject, int64_t start,
                 const char *name)
{
    send((struct span_report){sched, activity, 0, subject, start, name});
}

void span_arrow_from(struct sched *sched, uint64_t task, uint32_t index)
{
    send((struct span_report){sched, ACTIVITY_ARROW_FROM, index, task, 0, NULL});
}

void span_arrows_to(struct sched *sched, uint64_t task, uint32_t count)
{
    if (count > 0)
        send((struct span_report){sched, ACTIVITY_ARROWS_TO, count, task, 0, NULL});
}
