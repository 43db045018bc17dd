#include "harness/timing.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

/* Processes differ more than batches do, so time is better spent on rounds. */
#define MIN_BATCH_NS (50 * MILLISECOND)
/* A step this long needs no warming up. */
#define LONG_STEP_NS (100 * MILLISECOND)

void note_figure(const char *name, double value)
{
    printf("%s\t%.9g\n", name, value);
}

int64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(int64_t duration)
{
    struct timespec left = {duration / SECOND, duration % SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void spin_ns(int64_t duration)
{
    int64_t end = now_ns() + duration;
    while (now_ns() < end) {
    }
}

struct stopwatch stopwatch_start(void)
{
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    return (struct stopwatch){now_ns(), cpu_ns};
}

struct sample stopwatch_stop(struct stopwatch started)
{
    int64_t wall_ns = now_ns() - started.wall_ns;
    return (struct sample){0, wall_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID) - started.cpu_ns};
}

/* Aim a little past the minimum, but do not trust a very short batch too far. */
static uint64_t next_batch(uint64_t steps, int64_t wall_ns)
{
    double growth = fmin(1.2 * MIN_BATCH_NS / (double)wall_ns, 20);
    return (uint64_t)ceil((double)steps * growth);
}

struct sample time_steps(const struct trial *trial, task_fn *step, void *arg, int64_t unit_ns)
{
    bool is_warm = false;
    for (uint64_t steps = 1;; is_warm = true) {
        struct stopwatch started = stopwatch_start();
        for (uint64_t i = 0; i < steps; i++)
            step(arg);
        struct sample sample = stopwatch_stop(started);
        if (trial->quick || sample.wall_ns >= (is_warm ? MIN_BATCH_NS : LONG_STEP_NS)) {
            sample.value = (double)sample.wall_ns / (double)steps / (double)unit_ns;
            return sample;
        }
        steps = next_batch(steps, sample.wall_ns);
    }
}
