/* clock.h: nanoseconds on the monotonic clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t clock_now(void);

/* The same as of the last tick, for a fraction of the cost. */
#define coarse_clock_now() clock_read(CLOCK_MONOTONIC_COARSE)

/* `span` after `time`. It saturates at NEVER, and a negative span counts as none. */
static inline int64_t clock_after(int64_t time, int64_t span)
{
    if (span <= 0)
        return time;
    return span > NEVER - time ? NEVER : time + span;
}
