/* coarse_clock.h: the monotonic clock as of the last tick, for a fraction of the cost. */
#ifndef SKUA_OS_COARSE_CLOCK_H
#define SKUA_OS_COARSE_CLOCK_H

#include "os/clock.h"

#include <time.h>

static inline int64_t coarse_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

#endif
