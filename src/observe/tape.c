#include "observe/tape.h"

#include "observe/observer.h"
#include "os/process.h"

#include <stdlib.h>

/* Threads beyond this many, among those that are alive or have unread events, drop theirs. */
#define MAX_TAPES 4096

struct tape {
    ATOMIC(uint64_t) written;
    ATOMIC(uint64_t) read;
    ATOMIC(uint64_t) dropped;
    ATOMIC(bool) abandoned;
    uint64_t dropped_reported;
    uint64_t take;
    size_t capacity;
    struct identity thread;
    struct event events[];
};

static ATOMIC(struct tape *) tapes[MAX_TAPES];
static ATOMIC(size_t) tape_count;
static ATOMIC(uint64_t) dropped_without_tape;

/* The number of the take times TAKE, plus its tapes' capacity. */
static ATOMIC(uint64_t) current_take;
#define TAKE (2 * (uint64_t)TAPE_MAX_EVENTS)

/* Written before the first take. */
static pthread_key_t own_tape;
static bool has_key;
static unsigned recording_generation;

static void abandon(void *tape)
{
    /* release: pairs with tapes_read(), which frees it. */
    STORE(((struct tape *)tape)->abandoned, true, RELEASE);
}

static bool shelve(struct tape *tape)
{
    for (size_t i = 0; i < MAX_TAPES; i++) {
        struct tape *none = NULL;
        /* release: pairs with tapes_read(). The count is only a hint. */
        if (!LOAD(tapes[i], RELAXED) && CAS(tapes[i], none, tape, RELEASE)) {
            FETCH_ADD(tape_count, 1, RELAXED);
            return true;
        }
    }
    return false;
}

static struct tape *new_tape(uint64_t take)
{
    size_t capacity = take % TAKE;
    if (LOAD(tape_count, RELAXED) == MAX_TAPES)
        return NULL;
    /* The events are not cleared, so they take memory only as they come. */
    struct tape *tape = malloc(sizeof *tape + capacity * sizeof *tape->events);
    if (!tape)
        return NULL;
    *tape = (struct tape){.take = take, .capacity = capacity, .thread = identity_of_caller()};
    if (pthread_setspecific(own_tape, tape) == 0 && shelve(tape))
        return tape;
    pthread_setspecific(own_tape, NULL);
    free(tape);
    return NULL;
}

/* This thread's tape for `take`, or NULL if it can have none. */
static struct tape *provide_tape(uint64_t take)
{
    struct tape *tape = pthread_getspecific(own_tape);
    if (tape && tape->take == take)
        return tape;
    if (tape) {
        pthread_setspecific(own_tape, NULL);
        abandon(tape);
    }
    return new_tape(take);
}

static void record(struct span span)
{
    int64_t now = clock_now();
    uint64_t take = LOAD(current_take, ACQUIRE); /* acquire: pairs with tapes_start() */
    if (take == 0 || process_generation != recording_generation)
        return;
    struct tape *tape = provide_tape(take);
    if (!tape) {
        FETCH_ADD(dropped_without_tape, 1, RELAXED); /* relaxed: only a count */
        return;
    }
    /* acquire and release: pair with read_tape(), for the cell's last reading and for its event. */
    uint64_t written = LOAD(tape->written, RELAXED);
    if (written - LOAD(tape->read, ACQUIRE) == tape->capacity) {
        count_up(&tape->dropped, 1);
        return;
    }
    tape->events[written % tape->capacity] =
        (struct event){span.start, now, span.sched->observer->name, span.subject, span.activity};
    STORE(tape->written, written + 1, RELEASE);
}

bool tapes_start(size_t capacity)
{
    if (!has_key) {
        if (pthread_key_create(&own_tape, abandon) != 0)
            return false;
        has_key = true;
        recording_generation = process_generation;
    }
    uint64_t number = LOAD(current_take, RELAXED) / TAKE + 1;
    STORE(dropped_without_tape, 0, RELAXED);
    /* release: pairs with record(), for the key. */
    STORE(current_take, number * TAKE + capacity, RELEASE);
    STORE(span_recorder, record, RELAXED);
    return true;
}

void tapes_stop(void)
{
    STORE(span_recorder, NULL, RELAXED);
}

static uint64_t read_tape(struct tape *tape, struct tape_reader reader)
{
    /* acquire and release: pair with record(). */
    uint64_t written = LOAD(tape->written, ACQUIRE);
    for (uint64_t next = LOAD(tape->read, RELAXED); next < written; next++) {
        if (next == 0)
            reader.meet(&tape->thread);
        reader.read(&tape->thread, &tape->events[next % tape->capacity]);
    }
    STORE(tape->read, written, RELEASE);

    uint64_t dropped = LOAD(tape->dropped, RELAXED) - tape->dropped_reported;
    tape->dropped_reported += dropped;
    return dropped;
}

uint64_t tapes_read(struct tape_reader reader)
{
    uint64_t dropped = EXCHANGE(dropped_without_tape, 0, RELAXED);
    for (size_t i = 0; i < MAX_TAPES; i++) {
        /* acquire, twice: pair with shelve() and abandon(). */
        struct tape *tape = LOAD(tapes[i], ACQUIRE);
        if (!tape)
            continue;
        bool abandoned = LOAD(tape->abandoned, ACQUIRE);
        /* An earlier take's stragglers may name pools that are gone. */
        if (tape->take == LOAD(current_take, RELAXED))
            dropped += read_tape(tape, reader);
        if (abandoned) {
            STORE(tapes[i], NULL, RELAXED);
            FETCH_SUB(tape_count, 1, RELAXED);
            free(tape);
        }
    }
    return dropped;
}
