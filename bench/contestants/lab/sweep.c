/* sweep.c: throughput and p99 latency against pool size, under evenly spaced arrivals. */
#include "contestants/lab/lab.h"

#include <stdlib.h>

struct arrival {
    struct job_shape job;
    int64_t due;
    int64_t ended; /* 0 if it never ran */
};

static int serve(void *arg)
{
    struct arrival *arrival = arg;
    perform(&arrival->job);
    arrival->ended = now_ns();
    return 0;
}

/* Latency counts from when a job was due. One that never ran counts as far as it had waited. */
static double p99_ms(const struct arrival *arrivals, size_t count, int64_t warm, int64_t end)
{
    double *latencies = allocate(count, sizeof *latencies);
    size_t served = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t ended = arrivals[i].ended;
        served += ended > warm && ended <= end;
        latencies[i] = (double)((ended ? ended : end) - arrivals[i].due) / MILLISECOND;
    }
    sort_for_median(latencies, count);
    double p99 = latencies[count - 1 - count / 100];
    free(latencies);
    note_figure("jobs a second", (double)served * SECOND / (double)(end - warm));
    return p99;
}

static struct sample arrive(const struct contestant *contestant, const struct trial *trial,
                            const void *params)
{
    (void)contestant, (void)params;
    struct job_shape job = blocking_job;
    double rate = arrivals_per_second;
    int64_t duration = scaled(SECOND + 15 * (job.wait_ns + job.compute_ns));
    size_t count = (size_t)(rate * (double)duration / SECOND) + 2;
    struct arrival *arrivals = allocate(count, sizeof *arrivals);
    skua_pool *pool = open_pool(skua_config_fixed(trial->threads));
    int64_t start = now_ns();
    for (size_t i = 0; i < count; i++) {
        arrivals[i] = (struct arrival){job, start + (int64_t)((double)i * SECOND / rate), 0};
        int64_t early = arrivals[i].due - now_ns();
        if (early > 0)
            sleep_ns(early);
        require_ok(skua_execute(pool, serve, &arrivals[i]));
    }
    int64_t end = now_ns();
    close_pool(pool);
    struct sample sample = {.value = p99_ms(arrivals, count, start + duration / 5, end)};
    note_figure("the formula's size", (double)formula_size(job));
    free(arrivals);
    return sample;
}

static struct sample serve_backlog(const struct contestant *contestant, const struct trial *trial,
                                   const void *job_waits)
{
    (void)contestant;
    struct job_shape job = {*(const bool *)job_waits ? blocking_job.wait_ns : 0,
                            blocking_job.compute_ns};
    return (struct sample){.value = capacity_of(trial->threads, job, scaled(3 * SECOND / 2))};
}

static const struct method latency = {.unit = "p99 ms", .measure = arrive};
static const struct method capacity = {
    .unit = "jobs/s", .higher_is_better = true, .measure = serve_backlog};

const struct workload sweep_workloads[] = {
    {"size-arrivals", FAMILY_SIZES, "jobs that wait and then compute, evenly spaced", &latency,
     NULL},
    {"size-backlog", FAMILY_SIZES, "jobs that wait and compute, from a full queue", &capacity,
     &(const bool){true}},
    {"size-compute", FAMILY_SIZES, "jobs that only compute", &capacity, &(const bool){false}},
    {0},
};
