#include "sched/span.h"

#include "os/thread_local.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

ATOMIC(span_recorder_fn) span_recorder;

struct given_name {
    struct given_name *outer;
    long depth; /* of its span */
    char text[];
};

/* Of the spans that this thread is in, those that began while somebody was recording. */
static THREAD_LOCAL struct {
    long depth;
    struct given_name *names; /* innermost first */
} open_spans;

static void send(struct span_report report)
{
    span_recorder_fn record = LOAD(span_recorder, RELAXED);
    if (record)
        record(&report);
}

/* The innermost span's, for the caller to free; or NULL. */
static struct given_name *take_name(void)
{
    struct given_name *name = open_spans.names;
    if (!name || name->depth != open_spans.depth)
        return NULL;
    open_spans.names = name->outer;
    return name;
}

int64_t span_open(void)
{
    open_spans.depth++;
    return clock_now();
}

void span_close(struct sched *sched, enum activity activity, uintptr_t subject, int64_t start,
                const char *name)
{
    int error = errno; /* OpenMP's constructs lie in the middle of a program's own code */
    struct given_name *given = take_name();
    open_spans.depth--;
    send((struct span_report){sched, activity, 0, subject, start, given ? given->text : name});
    free(given);
    errno = error;
}

void span_call_recorded(enum activity activity, void (*fn)(void *), void *arg)
{
    int64_t start = span_open();
    fn(arg);
    span_close(NULL, activity, (uintptr_t)fn, start, NULL);
}

void span_rename(const char *name)
{
    size_t size = strlen(name) + 1;
    struct given_name *given = open_spans.depth > 0 ? malloc(sizeof *given + size) : NULL;
    if (!given)
        return;
    free(take_name());
    given->outer = open_spans.names;
    given->depth = open_spans.depth;
    memcpy(given->text, name, size);
    open_spans.names = given;
}

void span_record_users(int64_t start, const char *name)
{
    send((struct span_report){NULL, ACTIVITY_USER, 0, 0, start, name});
}

void span_arrow_from(uint64_t task, uint32_t index, int64_t time)
{
    send((struct span_report){NULL, ACTIVITY_ARROW_FROM, index, task, time, NULL});
}

void span_arrows_to(uint64_t task, uint32_t count)
{
    if (count > 0)
        send((struct span_report){NULL, ACTIVITY_ARROWS_TO, count, task, 0, NULL});
}
