/* clock.h: nanoseconds on the monotonic clock. */
#ifndef SKUA_OS_CLOCK_H
#define SKUA_OS_CLOCK_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

int64_t clock_now(void);

/* `span` after `time`. It saturates at NEVER, and a negative span counts as none. */
static inline int64_t clock_after(int64_t time, int64_t span)
{
    if (span <= 0)
        return time;
    return span > NEVER - time ? NEVER : time + span;
}

#endif
