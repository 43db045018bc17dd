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

/* Roughly nanoseconds, for timing a stretch of one thread's work at less than half the cost. It
 * takes the time-stamp counter to tick at 2.7 GHz, which is within a factor of 1.5. A sanitized
 * library would gain nothing, and its runtime may be a simulator that has a clock of its own. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define rough_clock_now() ((int64_t)(__builtin_ia32_rdtsc() / 8 * 3))
#else
#define rough_clock_now() clock_now()
#endif

/* The time since `*start`, which becomes now. A thread may have moved to a CPU whose counter lags.
 */
static inline int64_t rough_clock_since(int64_t *start)
{
    int64_t elapsed = rough_clock_now() - *start;
    *start += elapsed;
    return elapsed > 0 ? elapsed : 0;
}

/* The time as of the last tick, for a fraction of the cost. */
#define coarse_clock_now() clock_read(CLOCK_MONOTONIC_COARSE)

/* `span` after `time`. It saturates at NEVER, and a negative span counts as none. */
static inline int64_t clock_after(int64_t time, int64_t span)
{
    if (span <= 0)
        return time;
    return span > NEVER - time ? NEVER : time + span;
}
