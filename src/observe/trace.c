/* The file is whole after each write: new events replace its closing lines, which follow again. */
#include "observe/trace.h"

#include "observe/text.h"
#include "observe/trace_buffer.h"
#include "os/guard.h"
#include "os/owned_file.h"
#include "os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <skua/trace.h>
#include <stdlib.h>

#define DEFAULT_EVENTS 65536
#define MICROSECONDS_DECIMALS 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Under the lock. */
static struct timeline {
    ATOMIC(FILE *) file; /* NULL while none is being recorded */
    int64_t origin;
    off_t events_end;
    uint64_t dropped;
    int error; /* the first */
    bool reported;
} timeline;

static void put_thread(const struct identity *thread)
{
    TEXT_PUT(timeline.file, ",\n{\"pid\":%ld,\"tid\":%ld,", thread->process, thread->thread);
}

static void put_thread_name(const struct identity *thread)
{
    put_thread(thread);
    TEXT_PUT(timeline.file, "\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":");
    text_put_quoted(timeline.file, thread->name);
    TEXT_PUT(timeline.file, "}}");
}

/* One end of an arrow, which a viewer binds to the span around it. */
static void put_arrow_end(const struct identity *thread, const struct event *event, uint32_t index)
{
    /* The golden ratio keeps the arrows of different tasks furthest apart. */
    uint64_t id = event->subject * UINT64_C(0x9e3779b97f4a7c15) + index;
    put_thread(thread);
    TEXT_PUT(timeline.file,
             "\"name\":\"after\",\"cat\":\"order\",\"id\":\"0x%" PRIx64 "\",%s,\"ts\":", id,
             event->activity == ACTIVITY_ARROW_FROM ? "\"ph\":\"s\"" : "\"ph\":\"f\",\"bp\":\"e\"");
    text_put_fixed(timeline.file, event->end > timeline.origin ? event->end - timeline.origin : 0,
                   MICROSECONDS_DECIMALS);
    TEXT_PUT(timeline.file, "}");
}

static void put_span(const struct identity *thread, const struct event *event)
{
    static const char *const names[] = {
        [ACTIVITY_JOB] = "job",         [ACTIVITY_STEAL] = "steal",
        [ACTIVITY_TASK] = "task",       [ACTIVITY_TEAM] = "loop",
        [ACTIVITY_PARK] = "park",       [ACTIVITY_BLOCKING] = "blocking",
        [ACTIVITY_GROUP_TASK] = "task",
    };
    FILE *out = timeline.file;
    /* It may have begun during an earlier timeline. */
    int64_t start = event->start > timeline.origin ? event->start : timeline.origin;
    put_thread(thread);
    TEXT_PUT(out, "\"name\":\"%s\",\"ts\":", names[event->activity]);
    text_put_fixed(out, start - timeline.origin, MICROSECONDS_DECIMALS);
    if (event->activity == ACTIVITY_STEAL) {
        TEXT_PUT(out, ",\"ph\":\"i\"");
    } else {
        TEXT_PUT(out, ",\"ph\":\"X\",\"dur\":");
        text_put_fixed(out, event->end > start ? event->end - start : 0, MICROSECONDS_DECIMALS);
    }
    TEXT_PUT(out, ",\"args\":{\"pool\":");
    text_put_quoted(out, event->pool);
    if (event->subject)
        TEXT_PUT(out, ",\"function\":\"0x%" PRIx64 "\"", event->subject);
    TEXT_PUT(out, "}}");
}

static void put_event(const struct identity *thread, const struct event *event)
{
    if (event->activity == ACTIVITY_ARROW_FROM)
        put_arrow_end(thread, event, event->number);
    else if (event->activity == ACTIVITY_ARROWS_TO)
        for (uint32_t index = 0; index < event->number; index++)
            put_arrow_end(thread, event, index);
    else
        put_span(thread, event);
}

static void note_failure(bool failed)
{
    if (failed && timeline.error == 0)
        timeline.error = errno ? errno : EIO;
}

static skua_status outcome(void)
{
    if (timeline.error == 0)
        return SKUA_OK;
    errno = timeline.error;
    return SKUA_FAILED;
}

static skua_status put_closing(void)
{
    timeline.events_end = ftello(timeline.file);
    note_failure(timeline.events_end < 0);
    TEXT_PUT(timeline.file, "\n],\"otherData\":{\"dropped_events\":%" PRIu64 "}}\n",
             timeline.dropped);
    note_failure(text_finish(timeline.file) != SKUA_OK);
    return outcome();
}

static skua_status write_events(void)
{
    note_failure(fseeko(timeline.file, timeline.events_end, SEEK_SET) != 0);
    timeline.dropped +=
        trace_buffers_read((struct trace_buffer_reader){put_thread_name, put_event});
    return put_closing();
}

static skua_status close_file(void)
{
    /* seq_cst: a fork must not find a closed file here. */
    note_failure(owned_file_close(EXCHANGE(timeline.file, NULL, SEQ_CST)) != 0);
    return outcome();
}

/* atexit() takes a lock that exit() needs, and glibc leaves it as it is in a forked child. */
static bool arrange_to_write_at_exit(void)
{
    static bool is_arranged;
    if (!is_arranged) {
        process_defer_forks();
        is_arranged = atexit(trace_write_out) == 0;
        process_allow_forks();
    }
    return is_arranged;
}

static skua_status begin(const char *path, const uint64_t *version, size_t capacity)
{
    if (!arrange_to_write_at_exit())
        return SKUA_NO_RESOURCES;

    FILE *file = version ? owned_file_claim(path, *version) : owned_file_replace(path);
    timeline = (struct timeline){.file = file, .origin = clock_now()};
    if (!timeline.file)
        return SKUA_FAILED;
    TEXT_PUT(timeline.file,
             "{\"traceEvents\":[\n{\"pid\":%ld,\"ph\":\"M\",\"name\":\"process_name\","
             "\"args\":{\"name\":\"Skua\"}}",
             identity_of_caller().process);
    if (put_closing() == SKUA_OK && trace_buffers_start(capacity))
        return SKUA_OK;
    return close_file() == SKUA_OK ? SKUA_NO_RESOURCES : SKUA_FAILED;
}

static skua_status start(const char *path, const uint64_t *version, size_t capacity)
{
    skua_status status = SKUA_INVALID;
    pthread_mutex_lock(&lock);
    if (!timeline.file)
        GUARDED(status = begin(path, version, capacity));
    pthread_mutex_unlock(&lock);
    return status;
}

skua_status skua_trace_start(const char *path, size_t events_per_thread)
{
    size_t capacity = events_per_thread == SKUA_AUTO ? DEFAULT_EVENTS : events_per_thread;
    if (!path || capacity == 0 || capacity > TRACE_BUFFER_MAX_EVENTS)
        return SKUA_INVALID;
    return start(path, NULL, capacity);
}

skua_status trace_start_claiming(const char *path, uint64_t version)
{
    return start(path, &version, DEFAULT_EVENTS);
}

static skua_status if_recording(skua_status (*step)(void))
{
    skua_status status = SKUA_INVALID;
    pthread_mutex_lock(&lock);
    if (timeline.file)
        GUARDED(status = step());
    pthread_mutex_unlock(&lock);
    return status;
}

skua_status skua_trace_flush(void)
{
    return if_recording(write_events);
}

static skua_status finish(void)
{
    trace_buffers_stop();
    write_events(); /* which frees the buffers */
    return close_file();
}

skua_status skua_trace_stop(void)
{
    return if_recording(finish);
}

static skua_status write_or_report(void)
{
    if (write_events() != SKUA_OK && !timeline.reported) {
        timeline.reported = true;
        perror("skua: cannot write the timeline");
    }
    return outcome();
}

void trace_write_out(void)
{
    if_recording(write_or_report);
}

/* A child starts with no timeline. Its exit() would write out a half-filled buffer otherwise. */
static void forget_timeline(void)
{
    pthread_mutex_init(&lock, NULL);
    if (timeline.file)
        owned_file_abandon(timeline.file);
    timeline.file = NULL;
    trace_buffers_forget();
}
IN_FORKED_CHILD(forget_timeline)
