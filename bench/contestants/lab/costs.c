/* costs.c: what idle workers cost, and what timing does. */
#include "contestants/lab/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define IDLE_WORKERS 500
#define SHORT_JOB (10 * MICROSECOND)
#define SHORT_JOBS 15000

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
static struct sample idle(const struct contestant *contestant, const struct trial *trial,
                          const void *params)
{
    (void)contestant, (void)trial, (void)params;
    double before = resident_kib();
    skua_config config = sized(IDLE_WORKERS);
    config.timing = true;
    skua_pool *pool = open_pool(config);
    struct job_shape job = {MILLISECOND, 0};
    for (int i = 0; i < IDLE_WORKERS; i++)
        require_ok(skua_execute(pool, perform, &job));
    require_ok(skua_await_idle(pool, SKUA_FOREVER));
    sleep_ns(scaled(SECOND / 2));

    int64_t used = others_cpu_ns();
    sleep_ns(scaled(2 * SECOND));
    used = others_cpu_ns() - used;
    if (skua_pool_stats(pool).threads != IDLE_WORKERS)
        fail("not every worker has started");
    note_figure("KiB for each", fmax(resident_kib() - before, 0) / IDLE_WORKERS);
    close_pool(pool);
    return (struct sample){.value = fabs((double)used) / MICROSECOND};
}

static int short_job(void *unused)
{
    (void)unused;
    spin_ns(SHORT_JOB);
    return 0;
}

static void run_short_jobs(void *pool)
{
    for (int64_t i = 0; i < scaled(SHORT_JOBS); i++)
        require_ok(skua_execute(pool, short_job, NULL));
    require_ok(skua_await_idle(pool, SKUA_FOREVER));
}

static struct sample time_short_jobs(const struct contestant *contestant, const struct trial *trial,
                                     const void *timing)
{
    (void)contestant;
    skua_config config = skua_config_cpu();
    config.core_threads = trial->threads;
    config.timing = *(const bool *)timing;
    skua_pool *pool = open_pool(config);
    struct sample sample = time_steps(trial, run_short_jobs, pool, scaled(SHORT_JOBS));
    close_pool(pool);
    return sample;
}

static const struct method idle_cpu = {.unit = "us", .measure = idle};
static const struct method job_time = {.unit = "ns", .measure = time_short_jobs};

const struct workload cost_workloads[] = {
    {"idle-500", FAMILY_SIZING, "the CPU time of 500 workers in two idle seconds", &idle_cpu, NULL},
    {"timing-off", FAMILY_SIZING, "jobs of 10 us", &job_time, &(const bool){false}},
    {"timing-on", FAMILY_SIZING, "the same, in a pool that times them", &job_time,
     &(const bool){true}},
    {0},
};
