#include "sched/span.h"

ATOMIC(span_recorder_fn) span_recorder;

void span_record(struct sched *sched, enum activity activity, uintptr_t subject, int64_t start)
{
    span_recorder_fn record = LOAD(span_recorder, RELAXED);
    if (record)
        record((struct span){sched, activity, subject, start});
}
