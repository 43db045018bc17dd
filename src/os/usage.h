/* usage.h: what the kernel has counted for the calling thread. */
#pragma once

#include <stdint.h>

/* What `run_queue_ns` is where the kernel does not say. */
#define USAGE_UNKNOWN (-1)

struct usage {
    int64_t time; /* on the monotonic clock */
    int64_t cpu_ns;
    int64_t run_queue_ns; /* spent ready to run, without a CPU */
    long sleeps;
    long preemptions;
};

/* Readings around a piece of work. Each takes some microseconds, and reads the clocks on the work's
 * side of that, so that its own cost stays out of the difference. */
struct usage usage_before(void);
struct usage usage_after(void);
