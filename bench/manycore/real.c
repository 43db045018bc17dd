/* real.c: the machine at hand, against which the simulated one is calibrated. */
#include "manycore/machine.h"

#include "driver/cpus.h"
#include "harness/support.h"
#include "harness/timing.h"

#include <glob.h>
#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each is written by one thread. All accesses are relaxed: a total publishes nothing. */
static struct tally {
    alignas(CACHE_LINE) _Atomic uint64_t steps;
    uint64_t chain;
} tallies[MAX_THREADS];
static atomic_uint tallies_taken;

static double steps_per_ns;
static double round_trip;
static double cpu_wait_before;

/* Each step needs the one before, across calls too, so the processor cannot overlap two of them. */
static uint64_t take_steps(uint64_t chain, uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++)
        chain = chain * chain + 1;
    return chain;
}

static double measure_steps_per_ns(void)
{
    const uint64_t steps = 100000;
    double rates[101];
    volatile uint64_t chain = 2;
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        int64_t start = now_ns();
        chain = take_steps(chain, steps);
        rates[i] = (double)steps / (double)(now_ns() - start);
    }
    return sort_for_median(rates, sizeof rates / sizeof *rates);
}

void machine_run(struct machine machine, void (*program)(void))
{
    (void)machine;
    steps_per_ns = measure_steps_per_ns();
    round_trip = round_trip_ns();
    if (isnan(round_trip))
        fail("calibrating takes two CPUs");
    program();
}

int64_t machine_window_ns(void)
{
    return 100 * MILLISECOND;
}

void machine_work(double ns)
{
    static _Thread_local struct tally *own;
    if (!own)
        own = &tallies[atomic_fetch_add(&tallies_taken, 1) % MAX_THREADS];
    uint64_t steps = (uint64_t)(ns * steps_per_ns);
    own->chain = take_steps(own->chain, steps);
    steps += atomic_load_explicit(&own->steps, memory_order_relaxed);
    atomic_store_explicit(&own->steps, steps, memory_order_relaxed);
}

double machine_useful_ns(void)
{
    uint64_t steps = 0;
    for (size_t i = 0; i < MAX_THREADS; i++)
        steps += atomic_load_explicit(&tallies[i].steps, memory_order_relaxed);
    return (double)steps / steps_per_ns;
}

void machine_read(const void *data, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        (void)((const volatile char *)data)[offset];
}

void machine_write(void *data, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        ((volatile char *)data)[offset] = 1;
}

void machine_pause(void)
{
    __builtin_ia32_pause();
}

/* How long our threads have been ready to run with no CPU: the second field of each file. */
static double cpu_wait_ns(void)
{
    glob_t paths;
    if (glob("/proc/self/task/*/schedstat", 0, NULL, &paths) != 0)
        return 0;
    double total = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "re");
        if (!file)
            continue;
        char text[80];
        const char *field = fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
        total += field ? strtod(field, NULL) : 0;
        (void)fclose(file);
    }
    globfree(&paths);
    return total;
}

void machine_reset_counts(void)
{
    cpu_wait_before = cpu_wait_ns();
}

void machine_print_findings(void)
{
    printf("\"round_trip_ns\": %.1f, \"cpu_wait_ns\": %.0f", round_trip,
           cpu_wait_ns() - cpu_wait_before);
}
