#include "os/process.h"

#include "os/atomics.h"
#include "os/backoff.h"
#include "os/clock.h"
#include "os/thread_local.h"

#define LONGEST_WAIT (100 * MILLISECOND)

/* glibc's word that there has never been a second thread. Other C libraries have none. */
extern char libc_is_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

unsigned process_generation;

static ATOMIC(bool) forks_alone; /* relaxed: only a lone thread stores `true` */
static bool has_lost_threads;

/* seq_cst throughout: a fork adds to `running_forks` and reads `deferrers`, and a deferrer does the
 * opposite, so one sees the other. Then the fork steps back, and later deferrers queue behind it.
 */
static ATOMIC(unsigned) deferrers;
static ATOMIC(unsigned) running_forks;
static ATOMIC(unsigned) waiting_forks;

/* This thread's share of `deferrers`. An exiting worker's destructors may fork. */
static THREAD_LOCAL unsigned own_deferrals;

static void await_at_most(ATOMIC(unsigned) *count, unsigned most, int64_t deadline)
{
    struct backoff backoff = {0};
    while (LOAD(*count, SEQ_CST) > most && clock_now() < deadline)
        backoff_wait(&backoff);
}

void process_defer_forks(void)
{
    await_at_most(&waiting_forks, 0, clock_now() + LONGEST_WAIT);
    FETCH_ADD(deferrers, 1, SEQ_CST);
    own_deferrals++;
    await_at_most(&running_forks, 0, clock_now() + LONGEST_WAIT);
}

void process_allow_forks(void)
{
    own_deferrals--;
    FETCH_SUB(deferrers, 1, SEQ_CST);
}

bool process_has_lost_threads(void)
{
    return has_lost_threads;
}

static void before_fork(void)
{
    int64_t deadline = clock_now() + LONGEST_WAIT;
    FETCH_ADD(waiting_forks, 1, SEQ_CST);
    FETCH_ADD(running_forks, 1, SEQ_CST);
    while (LOAD(deferrers, SEQ_CST) > own_deferrals && clock_now() < deadline) {
        FETCH_SUB(running_forks, 1, SEQ_CST);
        await_at_most(&deferrers, own_deferrals, deadline);
        FETCH_ADD(running_forks, 1, SEQ_CST);
    }
    FETCH_SUB(waiting_forks, 1, SEQ_CST);
    STORE(forks_alone, &libc_is_single_threaded && libc_is_single_threaded, RELAXED);
}

static void after_fork_in_parent(void)
{
    FETCH_SUB(running_forks, 1, SEQ_CST);
}

static void after_fork_in_child(void)
{
    process_generation++;
    has_lost_threads |= !LOAD(forks_alone, RELAXED);
    deferrers = own_deferrals;
    running_forks = waiting_forks = 0;
}

BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
