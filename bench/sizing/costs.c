/* costs.c: what idle workers cost, and what timing does. */
#include "sizing/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define IDLE_WORKERS 500
#define SHORT_JOB (10 * MICROSECOND)
#define SHORT_JOBS 15000
#define ROUNDS 15

static double resident_kib(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file) || fclose(file) != 0)
        fail("cannot read /proc/self/statm");
    char *second;
    (void)strtol(line, &second, 10);
    return (double)strtol(second, NULL, 10) * (double)sysconf(_SC_PAGESIZE) / 1024;
}

static int64_t others_cpu_ns(void)
{
    int64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}

/* Each has run a job, with timing on, which is as much as a worker can hold. */
void run_idle(const struct settings *settings)
{
    double before = resident_kib();
    skua_config config = sized(IDLE_WORKERS);
    config.timing = true;
    skua_pool *pool = open_pool(config);
    struct job_shape job = {MILLISECOND, 0};
    for (int i = 0; i < IDLE_WORKERS; i++)
        require(skua_execute(pool, perform, &job));
    require(skua_await_idle(pool, SKUA_FOREVER));
    sleep_ns(SECOND / 2 / settings->haste);

    int64_t used = others_cpu_ns();
    sleep_ns(2 * SECOND / settings->haste);
    used = others_cpu_ns() - used;
    report("workers", (double)skua_pool_stats(pool).threads, IDLE_WORKERS, IDLE_WORKERS);
    report("milliseconds of CPU in two idle seconds", fabs((double)used) / MILLISECOND, -INFINITY,
           0.1);
    report("KiB resident for each", (resident_kib() - before) / IDLE_WORKERS, -INFINITY, 64);
    close_pool(pool);
}

static int short_job(void *unused)
{
    (void)unused;
    spin_ns(SHORT_JOB);
    return 0;
}

static double time_short_jobs(bool timing, size_t jobs)
{
    skua_config config = skua_config_cpu();
    config.timing = timing;
    skua_pool *pool = open_pool(config);
    int64_t start = now_ns();
    for (size_t i = 0; i < jobs; i++)
        require(skua_execute(pool, short_job, NULL));
    require(skua_await_idle(pool, SKUA_FOREVER));
    int64_t elapsed = now_ns() - start;
    close_pool(pool);
    return (double)elapsed;
}

void run_overhead(const struct settings *settings)
{
    size_t jobs = SHORT_JOBS * (size_t)skua_cpu_count() / settings->haste;
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double elapsed[2];
        for (int turn = round; turn < round + 2; turn++) /* each goes first in turn */
            elapsed[turn % 2] = time_short_jobs(turn % 2, jobs);
        ratios[round] = elapsed[1] / elapsed[0];
    }
    report("percent by which timing slows jobs of 10 microseconds",
           100 * (sort_for_median(ratios, ROUNDS) - 1), -INFINITY, 3);
}
