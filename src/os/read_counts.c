/* The waiter reads each count by adding zero, with acq_rel. A reader whose addition comes later
 * acquires what the waiter had unlinked; one whose addition came earlier is seen, until its release
 * of the count. So it is enough to find each count at zero once. */
#include "os/read_counts.h"

#include "os/atomics.h"
#include "os/backoff.h"
#include "os/process.h"
#include "os/thread_local.h"

#include <pthread.h>
#include <string.h>

#ifndef LINES
#define LINES 256
#endif

/* A reader that is alone needs no read-modify-write to leave. */
struct side {
    ATOMIC(unsigned) first; /* 0 or 1 */
    ATOMIC(unsigned) others;
};

/* New readers use one side of a line, so that the other can drain. */
static struct line {
    CACHE_ALIGNED struct side sides[2];
    ATOMIC(unsigned) open_side; /* relaxed: either is correct */
} lines[LINES];

/* A reader's acquire pairs with the waiter's release, so it may skip the lines that nobody has. */
static ATOMIC(uint64_t) lines_handed_out;

/* Two waiters could each keep open the side that the other is draining. */
static pthread_mutex_t waiters_lock = PTHREAD_MUTEX_INITIALIZER;

static THREAD_LOCAL struct {
    struct line *line;
    struct side *side;
    unsigned depth;
    bool is_first;
} own;

void read_counts_enter(void)
{
    if (own.depth++ > 0)
        return;
    if (!own.line)
        own.line = &lines[FETCH_ADD(lines_handed_out, 1, ACQUIRE) % LINES];
    own.side = &own.line->sides[LOAD(own.line->open_side, RELAXED)];
    unsigned none = 0;
    own.is_first = CAS(own.side->first, none, 1, ACQUIRE);
    if (!own.is_first)
        FETCH_ADD(own.side->others, 1, ACQUIRE);
}

void read_counts_leave(void)
{
    if (own.depth == 0 || --own.depth > 0) /* 0: see forget_readers() */
        return;
    if (own.is_first)
        STORE(own.side->first, 0, RELEASE);
    else
        FETCH_SUB(own.side->others, 1, RELEASE);
}

static void drain(struct line *line, unsigned side)
{
    struct backoff backoff = {0};
    while (FETCH_ADD(line->sides[side].first, 0, ACQ_REL) != 0 ||
           FETCH_ADD(line->sides[side].others, 0, ACQ_REL) != 0) {
        STORE(line->open_side, !side, RELAXED);
        backoff_wait(&backoff);
    }
}

static size_t lines_in_use(void)
{
    uint64_t handed_out = FETCH_ADD(lines_handed_out, 0, RELEASE);
    return handed_out < LINES ? (size_t)handed_out : LINES;
}

void read_counts_wait(void)
{
    pthread_mutex_lock(&waiters_lock);
    for (size_t i = lines_in_use(); i-- > 0;) {
        drain(&lines[i], 0);
        drain(&lines[i], 1);
    }
    pthread_mutex_unlock(&waiters_lock);
}

/* The other readers do not exist in a forked child. This thread is one only if a signal handler has
 * forked. Its section may be half entered, may never end, and reads a pool that is never freed. */
static void forget_readers(void)
{
    memset(lines, 0, lines_in_use() * sizeof *lines);
    own.depth = 0;
    pthread_mutex_init(&waiters_lock, NULL);
}
IN_FORKED_CHILD(forget_readers)
