#include "observe/tape.h"

#include "observe/observer.h"
#include "os/backoff.h"

#include <stdlib.h>
#include <string.h>

/* Threads beyond this many, among those that are alive or have unread events, drop theirs. */
#define MAX_DECKS 4096

struct tape {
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

/* Where a thread keeps its tape. It is static, so the thread can always find out that its tape has
 * been freed. */
struct deck {
    CACHE_ALIGNED ATOMIC(enum tenancy) tenancy;
    ATOMIC(bool) is_writing;
    ATOMIC(struct tape *) tape;
};

static struct deck decks[MAX_DECKS];
static ATOMIC(size_t) decks_in_use;           /* relaxed: only a hint */
static ATOMIC(uint64_t) dropped_without_tape; /* relaxed: only a count */
static ATOMIC(size_t) tape_capacity;          /* 0 while nothing is being recorded */

/* Written before the first timeline. */
static pthread_key_t own_deck;
static bool has_key;

static void abandon(void *deck)
{
    /* release: pairs with tapes_read(), which frees the tape. */
    STORE(((struct deck *)deck)->tenancy, ABANDONED, RELEASE);
}

/* This thread's deck, or NULL if it can have none. */
static struct deck *provide_deck(void)
{
    struct deck *deck = pthread_getspecific(own_deck);
    if (deck || LOAD(decks_in_use, RELAXED) == MAX_DECKS)
        return deck;
    for (deck = decks; deck < decks + MAX_DECKS; deck++) {
        enum tenancy vacant = VACANT;
        /* acquire: pairs with tapes_read(), which has taken the last tenant's tape out. */
        if (LOAD(deck->tenancy, RELAXED) != VACANT || !CAS(deck->tenancy, vacant, TAKEN, ACQUIRE))
            continue;
        FETCH_ADD(decks_in_use, 1, RELAXED);
        if (pthread_setspecific(own_deck, deck) == 0)
            return deck;
        abandon(deck);
        break;
    }
    return NULL;
}

/* NULL if memory has run out. */
static struct tape *provide_tape(struct deck *deck, size_t capacity)
{
    struct tape *tape = LOAD(deck->tape, RELAXED); /* relaxed: tape_capacity orders its removal */
    if (tape)
        return tape;
    /* The events are not cleared, so they take memory only as they come. */
    tape = malloc(sizeof *tape + capacity * sizeof *tape->events);
    if (tape) {
        *tape = (struct tape){.capacity = capacity, .thread = identity_of_caller()};
        STORE(deck->tape, tape, RELEASE); /* release: pairs with tapes_read() */
    }
    return tape;
}

static void append(struct tape *tape, struct event event)
{
    if (!tape) {
        FETCH_ADD(dropped_without_tape, 1, RELAXED);
        return;
    }
    /* acquire and release: pair with read_tape(), for the cell's last reading and for its event. */
    uint64_t written = LOAD(tape->written, RELAXED);
    if (written - LOAD(tape->read, ACQUIRE) == tape->capacity) {
        count_up(&tape->dropped, 1);
        return;
    }
    tape->events[written % tape->capacity] = event;
    STORE(tape->written, written + 1, RELEASE);
}

static void record(struct span span)
{
    struct event event = {span.start, clock_now(), span.sched->observer->name, span.subject,
                          span.activity};
    /* acquire: pairs with tapes_start(), for the key. */
    if (LOAD(tape_capacity, ACQUIRE) == 0)
        return;
    struct deck *deck = provide_deck();
    if (!deck) {
        append(NULL, event);
        return;
    }
    /* seq_cst, twice, and release: pair with tapes_stop(). Either we see the stop, or it waits for
     * us; otherwise we could write to a tape that has been freed. */
    STORE(deck->is_writing, true, SEQ_CST);
    size_t capacity = LOAD(tape_capacity, SEQ_CST);
    if (capacity > 0)
        append(provide_tape(deck, capacity), event);
    STORE(deck->is_writing, false, RELEASE);
}

bool tapes_start(size_t capacity)
{
    if (!has_key) {
        if (pthread_key_create(&own_deck, abandon) != 0)
            return false;
        has_key = true;
    }
    STORE(dropped_without_tape, 0, RELAXED);
    STORE(tape_capacity, capacity, SEQ_CST); /* seq_cst: pairs with record() */
    STORE(span_recorder, record, RELAXED);
    return true;
}

void tapes_stop(void)
{
    STORE(span_recorder, NULL, RELAXED);
    /* seq_cst, twice: pair with record(). */
    STORE(tape_capacity, 0, SEQ_CST);
    for (struct deck *deck = decks; deck < decks + MAX_DECKS; deck++)
        for (struct backoff backoff = {0}; LOAD(deck->is_writing, SEQ_CST);)
            backoff_wait(&backoff);
}

void tapes_forget(void)
{
    if (!has_key)
        return;
    /* relaxed: there is no other thread. */
    STORE(span_recorder, NULL, RELAXED);
    STORE(tape_capacity, 0, RELAXED);
    STORE(decks_in_use, 0, RELAXED);
    memset(decks, 0, sizeof decks);
    pthread_setspecific(own_deck, NULL);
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
    bool has_stopped = LOAD(tape_capacity, RELAXED) == 0; /* relaxed: it changes under the lock */
    uint64_t dropped = EXCHANGE(dropped_without_tape, 0, RELAXED);
    for (struct deck *deck = decks; deck < decks + MAX_DECKS; deck++) {
        /* acquire, twice: pair with abandon() and provide_tape(). */
        bool is_abandoned = LOAD(deck->tenancy, ACQUIRE) == ABANDONED;
        struct tape *tape = LOAD(deck->tape, ACQUIRE);
        if (tape)
            dropped += read_tape(tape, reader);
        if (tape && (is_abandoned || has_stopped)) {
            STORE(deck->tape, NULL, RELAXED); /* relaxed: a new tenancy or timeline publishes it */
            free(tape);
        }
        if (is_abandoned) {
            FETCH_SUB(decks_in_use, 1, RELAXED);
            STORE(deck->tenancy, VACANT, RELEASE); /* release: pairs with provide_deck() */
        }
    }
    return dropped;
}
