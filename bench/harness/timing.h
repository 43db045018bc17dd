/* timing.h: clocks, and timing a step that may take nanoseconds or seconds. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "harness/contestant.h"

#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* One measurement. */
struct sample {
    double value;    /* in the workload's unit */
    int64_t wall_ns; /* the length of the timed part; 0 if that is the whole measurement */
    int64_t cpu_ns;  /* what all threads used in it */
};

struct stopwatch {
    int64_t wall_ns;
    int64_t cpu_ns;
};

/* Report a further figure, beside the measurement's value. */
void note_figure(const char *name, double value);

int64_t clock_ns(clockid_t clock);
int64_t now_ns(void);
void sleep_ns(int64_t duration);
void spin_ns(int64_t duration);

struct stopwatch stopwatch_start(void);
struct sample stopwatch_stop(struct stopwatch started);

/* Call `step` in ever longer batches until one is long enough to time; the earlier ones are the
 * warm-up. The value is the mean time of a step in the last batch, as a multiple of `unit_ns`. */
struct sample time_steps(const struct trial *trial, task_fn *step, void *arg, int64_t unit_ns);

#endif
