#include "support/poll.h"

#include "support/check.h"

#include <sched.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* Yielding answers quickly; after this long, naps leave the CPU to those that we wait for. */
#define YIELD_NS 200000
#define NAP_NS 100000

int64_t monotonic_ns(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void poll_pause(int64_t start_ns, const char *file, int line, const char *condition)
{
    int64_t waited_ns = monotonic_ns() - start_ns;
    if (waited_ns > POLL_LIMIT_SECONDS * NS_PER_SECOND)
        fail_at(file, line, "still false after %d s: %s", POLL_LIMIT_SECONDS, condition);
    if (waited_ns < YIELD_NS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}
