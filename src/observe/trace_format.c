#include "observe/trace_format.h"

#include "observe/text.h"
#include "os/function_name.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MICROSECONDS_DECIMALS 3

/* What SKUA_TASK() adds to a task's name, for the function that a thief calls. */
#define TYPED_SUFFIX "_run_"

struct function {
    uintptr_t address;
    char *name; /* or NULL */
};

static int by_address(const void *a, const void *b)
{
    uintptr_t first = ((const struct function *)a)->address;
    uintptr_t second = ((const struct function *)b)->address;
    return (first > second) - (first < second);
}

static char *without_typed_suffix(char *name)
{
    size_t length = name ? strlen(name) : 0;
    size_t suffix = strlen(TYPED_SUFFIX);
    if (length > suffix && strcmp(name + length - suffix, TYPED_SUFFIX) == 0)
        name[length - suffix] = '\0';
    return name;
}

/* NULL if it has none, or memory has run out. */
static const char *name_of_function(struct trace_format *format, uintptr_t address)
{
    struct function key = {address, NULL};
    void *known = tfind(&key, &format->functions, by_address);
    if (known)
        return (*(struct function **)known)->name;
    struct function *function = malloc(sizeof *function);
    if (!function)
        return NULL;
    *function = key;
    if (!tsearch(function, &format->functions, by_address)) {
        free(function);
        return NULL;
    }
    function->name = without_typed_suffix(function_name(address));
    return function->name;
}

static void free_function(void *function)
{
    free(((struct function *)function)->name);
    free(function);
}

void trace_format_destroy(struct trace_format *format)
{
    tdestroy(format->functions, free_function);
}

static void begin_event(FILE *out, const struct identity *thread, const char *phase,
                        const char *name)
{
    TEXT_PUT(out, ",\n{\"pid\":%ld,\"tid\":%ld,\"ph\":\"%s\",\"name\":", thread->process,
             thread->thread, phase);
    text_put_quoted(out, name);
}

/* A time from before `origin` is written as 0: a span may have begun during an earlier timeline. */
static void put_time(FILE *out, const char *key, int64_t time, int64_t origin)
{
    TEXT_PUT(out, ",\"%s\":", key);
    text_put_fixed(out, time > origin ? time - origin : 0, MICROSECONDS_DECIMALS);
}

void trace_format_thread(struct trace_format *format, const struct identity *thread)
{
    begin_event(format->out, thread, "M", "thread_name");
    TEXT_PUT(format->out, ",\"args\":{\"name\":");
    text_put_quoted(format->out, thread->name);
    TEXT_PUT(format->out, "}}");
}

/* A flow event. A viewer pairs the two that have one ID, and binds each to the span around it. */
static void put_arrow_end(struct trace_format *format, const struct identity *thread,
                          const struct event *event, uint32_t index)
{
    FILE *out = format->out;
    bool is_tail = event->activity == ACTIVITY_ARROW_FROM;
    begin_event(out, thread, is_tail ? "s" : "f", "then");
    put_time(out, "ts", is_tail ? event->start : event->end, format->origin);
    /* Multiples of the golden ratio leave the most room between the IDs of different tasks. */
    TEXT_PUT(out, ",\"cat\":\"arrow\",\"id\":\"0x%" PRIx64 "\"%s}",
             event->subject * UINT64_C(0x9e3779b97f4a7c15) + index, is_tail ? "" : ",\"bp\":\"e\"");
}

static void put_arguments(FILE *out, const struct event *event, const char *function)
{
    TEXT_PUT(out, ",\"args\":{");
    if (event->pool) {
        TEXT_PUT(out, "\"pool\":");
        text_put_quoted(out, event->pool);
    }
    if (event->subject) {
        TEXT_PUT(out, "%s\"function\":", event->pool ? "," : "");
        if (function)
            text_put_quoted(out, function);
        else
            TEXT_PUT(out, "\"0x%" PRIx64 "\"", event->subject);
    }
    TEXT_PUT(out, "}");
}

static void put_span(struct trace_format *format, const struct identity *thread,
                     const struct event *event)
{
    static const char *const categories[] = {
        [ACTIVITY_JOB] = "job",         [ACTIVITY_STEAL] = "steal",
        [ACTIVITY_TASK] = "task",       [ACTIVITY_TEAM] = "team",
        [ACTIVITY_PARK] = "park",       [ACTIVITY_BLOCKING] = "blocking",
        [ACTIVITY_GROUP_TASK] = "task", [ACTIVITY_MEMBER] = "member",
        [ACTIVITY_BARRIER] = "barrier", [ACTIVITY_USER] = "user",
    };
    FILE *out = format->out;
    const char *category = categories[event->activity];
    const char *function =
        event->subject ? name_of_function(format, (uintptr_t)event->subject) : NULL;
    bool is_moment = event->activity == ACTIVITY_STEAL;
    const char *usual_name = function && !is_moment ? function : category;
    int64_t start = event->start > format->origin ? event->start : format->origin;

    begin_event(out, thread, is_moment ? "i" : "X", event->name ? event->name : usual_name);
    TEXT_PUT(out, ",\"cat\":\"%s\"", category);
    put_time(out, "ts", start, format->origin);
    if (!is_moment)
        put_time(out, "dur", event->end, start);
    if (event->pool || event->subject)
        put_arguments(out, event, function);
    TEXT_PUT(out, "}");
}

void trace_format_event(struct trace_format *format, const struct identity *thread,
                        const struct event *event)
{
    if (event->activity == ACTIVITY_ARROW_FROM)
        put_arrow_end(format, thread, event, event->number);
    else if (event->activity == ACTIVITY_ARROWS_TO)
        for (uint32_t index = 0; index < event->number; index++)
            put_arrow_end(format, thread, event, index);
    else
        put_span(format, thread, event);
}
