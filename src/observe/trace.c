/* The file is whole after each write: new events replace its closing lines, which follow again. */
#include "observe/trace.h"

#include "observe/text.h"
#include "observe/trace_format.h"
#include "os/guard.h"
#include "os/owned_file.h"
#include "os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <skua/trace.h>
#include <stdlib.h>

#define DEFAULT_EVENTS 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Under the lock. */
static struct timeline {
    ATOMIC(FILE *) file; /* NULL while none is being recorded */
    struct trace_format format;
    off_t events_end;
    uint64_t dropped;
    int error; /* the first */
    bool reported;
} timeline;

static void put_thread(const struct identity *thread)
{
    trace_format_thread(&timeline.format, thread);
}

static void put_event(const struct identity *thread, const struct event *event)
{
    trace_format_event(&timeline.format, thread, event);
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
    timeline.dropped += trace_buffers_read((struct trace_buffer_reader){put_thread, put_event});
    return put_closing();
}

static skua_status close_file(void)
{
    trace_format_destroy(&timeline.format);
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
    timeline = (struct timeline){.file = file, .format = {.out = file, .origin = clock_now()}};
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
