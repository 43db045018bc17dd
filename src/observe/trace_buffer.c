#include "observe/trace_buffer.h"

#include "observe/observer.h"
#include "os/backoff.h"

#include <stdlib.h>
#include <string.h>

/* Threads beyond this many, among those that are alive or have unread events, drop theirs. */
#define MAX_WRITERS 4096

struct trace_buffer {
    ATOMIC(uint64_t) written;
    ATOMIC(uint64_t) read;
    ATOMIC(uint64_t) dropped;
    uint64_t dropped_reported;
    size_t capacity;
    struct identity thread;
    struct event events[];
};

enum tenancy {
    VACANT,
    TAKEN,
    ABANDONED
};

/* Where a thread keeps its buffer. It is static, so the thread can always find out that its buffer
 * has been freed. */
struct writer {
    CACHE_ALIGNED ATOMIC(enum tenancy) tenancy;
    ATOMIC(bool) is_writing;
    ATOMIC(struct trace_buffer *) buffer;
};

static struct writer writers[MAX_WRITERS];
static ATOMIC(size_t) writers_in_use;           /* relaxed: only a hint */
static ATOMIC(uint64_t) dropped_without_buffer; /* relaxed: only a count */
static ATOMIC(size_t) buffer_capacity;          /* 0 while nothing is being recorded */

/* Written before the first timeline. */
static pthread_key_t own_writer;
static bool has_key;

static void abandon(void *writer)
{
    /* release: pairs with trace_buffers_read(), which frees the buffer. */
    STORE(((struct writer *)writer)->tenancy, ABANDONED, RELEASE);
}

/* This thread's writer, or NULL if it can have none. */
static struct writer *provide_writer(void)
{
    struct writer *writer = pthread_getspecific(own_writer);
    if (writer || LOAD(writers_in_use, RELAXED) == MAX_WRITERS)
        return writer;
    for (writer = writers; writer < writers + MAX_WRITERS; writer++) {
        enum tenancy vacant = VACANT;
        /* acquire: pairs with trace_buffers_read(), which has taken the last tenant's buffer
         * out. */
        if (LOAD(writer->tenancy, RELAXED) != VACANT ||
            !CAS(writer->tenancy, vacant, TAKEN, ACQUIRE))
            continue;
        FETCH_ADD(writers_in_use, 1, RELAXED);
        if (pthread_setspecific(own_writer, writer) == 0)
            return writer;
        abandon(writer);
        break;
    }
    return NULL;
}

/* NULL if memory has run out. */
static struct trace_buffer *provide_buffer(struct writer *writer, size_t capacity)
{
    struct trace_buffer *buffer =
        LOAD(writer->buffer, RELAXED); /* relaxed: buffer_capacity orders its removal */
    if (buffer)
        return buffer;
    /* The events are not cleared, so they take memory only as they come. */
    buffer = malloc(sizeof *buffer + capacity * sizeof *buffer->events);
    if (buffer) {
        *buffer = (struct trace_buffer){.capacity = capacity, .thread = identity_of_caller()};
        STORE(writer->buffer, buffer, RELEASE); /* release: pairs with trace_buffers_read() */
    }
    return buffer;
}

static void append(struct trace_buffer *buffer, struct event event, const char *name)
{
    if (!buffer) {
        FETCH_ADD(dropped_without_buffer, 1, RELAXED);
        return;
    }
    /* acquire and release: pair with read_buffer(), for the cell's last reading and for its
     * event. */
    uint64_t written = LOAD(buffer->written, RELAXED);
    if (written - LOAD(buffer->read, ACQUIRE) == buffer->capacity) {
        count_up(&buffer->dropped, 1);
        return;
    }
    event.name = name && *name ? strdup(name) : NULL;
    buffer->events[written % buffer->capacity] = event;
    STORE(buffer->written, written + 1, RELEASE);
}

static void record(const struct span_report *span)
{
    const struct observer *observer = span->sched ? sched_client_arg(span->sched) : NULL;
    struct event event = {.start = span->start,
                          .end = clock_now(),
                          .pool = observer ? observer->name : NULL,
                          .subject = span->subject,
                          .activity = span->activity,
                          .number = span->number};
    /* acquire: pairs with trace_buffers_start(), for the key. */
    if (LOAD(buffer_capacity, ACQUIRE) == 0)
        return;
    struct writer *writer = provide_writer();
    if (!writer) {
        append(NULL, event, NULL);
        return;
    }
    /* seq_cst, twice, and release: pair with trace_buffers_stop(). Either we see the stop, or it
     * waits for us; otherwise we could write to a buffer that has been freed. */
    STORE(writer->is_writing, true, SEQ_CST);
    size_t capacity = LOAD(buffer_capacity, SEQ_CST);
    if (capacity > 0)
        append(provide_buffer(writer, capacity), event, span->name);
    STORE(writer->is_writing, false, RELEASE);
}

bool trace_buffers_start(size_t capacity)
{
    if (!has_key) {
        if (pthread_key_create(&own_writer, abandon) != 0)
            return false;
        has_key = true;
    }
    STORE(dropped_without_buffer, 0, RELAXED);
    STORE(buffer_capacity, capacity, SEQ_CST); /* seq_cst: pairs with record() */
    STORE(span_recorder, record, RELAXED);
    return true;
}

void trace_buffers_stop(void)
{
    STORE(span_recorder, NULL, RELAXED);
    /* seq_cst, twice: pair with record(). */
    STORE(buffer_capacity, 0, SEQ_CST);
    for (struct writer *writer = writers; writer < writers + MAX_WRITERS; writer++)
        for (struct backoff backoff = {0}; LOAD(writer->is_writing, SEQ_CST);)
            backoff_wait(&backoff);
}

void trace_buffers_forget(void)
{
    if (!has_key)
        return;
    /* relaxed: there is no other thread. */
    STORE(span_recorder, NULL, RELAXED);
    STORE(buffer_capacity, 0, RELAXED);
    STORE(writers_in_use, 0, RELAXED);
    memset(writers, 0, sizeof writers);
    pthread_setspecific(own_writer, NULL);
}

static uint64_t read_buffer(struct trace_buffer *buffer, struct trace_buffer_reader reader)
{
    /* acquire and release: pair with record(). */
    uint64_t written = LOAD(buffer->written, ACQUIRE);
    for (uint64_t next = LOAD(buffer->read, RELAXED); next < written; next++) {
        if (next == 0)
            reader.meet(&buffer->thread);
        struct event *event = &buffer->events[next % buffer->capacity];
        reader.read(&buffer->thread, event);
        free(event->name);
    }
    STORE(buffer->read, written, RELEASE);

    uint64_t dropped = LOAD(buffer->dropped, RELAXED) - buffer->dropped_reported;
    buffer->dropped_reported += dropped;
    return dropped;
}

uint64_t trace_buffers_read(struct trace_buffer_reader reader)
{
    bool has_stopped = LOAD(buffer_capacity, RELAXED) == 0; /* relaxed: it changes under the lock */
    uint64_t dropped = EXCHANGE(dropped_without_buffer, 0, RELAXED);
    for (struct writer *writer = writers; writer < writers + MAX_WRITERS; writer++) {
        /* acquire, twice: pair with abandon() and provide_buffer(). */
        bool is_abandoned = LOAD(writer->tenancy, ACQUIRE) == ABANDONED;
        struct trace_buffer *buffer = LOAD(writer->buffer, ACQUIRE);
        if (buffer)
            dropped += read_buffer(buffer, reader);
        if (buffer && (is_abandoned || has_stopped)) {
            STORE(writer->buffer, NULL,
                  RELAXED); /* relaxed: a new tenancy or timeline publishes it */
            free(buffer);
        }
        if (is_abandoned) {
            FETCH_SUB(writers_in_use, 1, RELAXED);
            STORE(writer->tenancy, VACANT, RELEASE); /* release: pairs with provide_writer() */
        }
    }
    return dropped;
}
