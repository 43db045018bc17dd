#include "os/clock.h"

int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}
