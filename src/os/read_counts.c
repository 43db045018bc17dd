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

#define LINES 256

/* New readers use one count of a line, so that the other can drain. */
static struct line {
    CACHE_ALIGNED ATOMIC(unsigned) readers[2];
    ATOMIC(unsigned) side; /* relaxed: either is correct */
} lines[LINES];

/* acq_rel: as for a count, so that the waiter may skip the lines that nobody has. */
static ATOMIC(uint64_t) lines_handed_out;

static THREAD_LOCAL struct {
    struct line *line;
    unsigned side;
    unsigned depth;
} own;

void read_counts_enter(void)
{
    if (own.depth++ > 0)
        return;
    if (!own.line)
        own.line = &lines[FETCH_ADD(lines_handed_out, 1, ACQ_REL) % LINES];
    own.side = LOAD(own.line->side, RELAXED);
    FETCH_ADD(own.line->readers[own.side], 1, ACQUIRE);
}

void read_counts_leave(void)
{
    if (--own.depth == 0)
        FETCH_SUB(own.line->readers[own.side], 1, RELEASE);
}

static void drain(struct line *line, unsigned side)
{
    struct backoff backoff = {0};
    while (FETCH_ADD(line->readers[side], 0, ACQ_REL) != 0) {
        STORE(line->side, !side, RELAXED);
        backoff_wait(&backoff);
    }
}

void read_counts_wait(void)
{
    uint64_t used = FETCH_ADD(lines_handed_out, 0, ACQ_REL);
    for (size_t i = 0; i < used && i < LINES; i++) {
        drain(&lines[i], 0);
        drain(&lines[i], 1);
    }
}

/* The other readers do not exist in a forked child. */
static void forget_readers(void)
{
    memset(lines, 0, sizeof *lines * (lines_handed_out < LINES ? lines_handed_out : LINES));
    if (own.depth > 0)
        own.line->readers[own.side] = 1;
}

BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_readers);
}
