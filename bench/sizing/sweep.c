/* sweep.c: throughput and p99 latency against pool size, under evenly spaced arrivals. */
#include "sizing/lab.h"

#include <stdio.h>
#include <stdlib.h>

struct arrival {
    struct job_shape job;
    int64_t due;
    int64_t ended; /* 0 if it never ran */
};

struct point {
    double jobs_per_second;
    double p99_ms;
};

static int serve(void *arg)
{
    struct arrival *arrival = arg;
    perform(&arrival->job);
    arrival->ended = now_ns();
    return 0;
}

/* Latency counts from when a job was due. One that never ran counts as far as it had waited. */
static struct point summarise(const struct arrival *arrivals, size_t count, int64_t warm,
                              int64_t end)
{
    double *latencies = allocate(count, sizeof *latencies);
    size_t served = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t ended = arrivals[i].ended;
        served += ended > warm && ended <= end;
        latencies[i] = (double)((ended ? ended : end) - arrivals[i].due) / MILLISECOND;
    }
    sort_for_median(latencies, count);
    struct point point = {(double)served * SECOND / (double)(end - warm),
                          latencies[count - 1 - count / 100]};
    free(latencies);
    return point;
}

static struct point measure(size_t threads, struct job_shape job, double rate, int64_t duration)
{
    size_t count = (size_t)(rate * (double)duration / SECOND) + 2;
    struct arrival *arrivals = allocate(count, sizeof *arrivals);
    skua_pool *pool = open_pool(skua_config_fixed(threads));
    int64_t start = now_ns();
    for (size_t i = 0; i < count; i++) {
        arrivals[i] = (struct arrival){job, start + (int64_t)((double)i * SECOND / rate), 0};
        int64_t early = arrivals[i].due - now_ns();
        if (early > 0)
            sleep_ns(early);
        require(skua_execute(pool, serve, &arrivals[i]));
    }
    int64_t end = now_ns();
    close_pool(pool);
    struct point point = summarise(arrivals, count, start + duration / 5, end);
    free(arrivals);
    return point;
}

static void compare_one_more_thread(const struct settings *settings)
{
    struct job_shape pure = {0, settings->job.compute_ns};
    int64_t duration = 3 * SECOND / 2 / settings->haste;
    report_plain("pure computation, a thread for each CPU: jobs a second",
                 capacity_of(skua_cpu_count(), pure, duration));
    report_plain("pure computation, one thread more: jobs a second",
                 capacity_of(skua_cpu_count() + 1, pure, duration));
}

void run_sweep(const struct settings *settings)
{
    static const double multiples[] = {0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2, 3};
    struct job_shape job = settings->job;
    size_t formula = formula_size(job);
    double rate =
        settings->rate ? settings->rate : 0.95 * skua_cpu_count() * SECOND / (double)job.compute_ns;
    int64_t duration = (SECOND + 15 * (job.wait_ns + job.compute_ns)) / settings->haste;
    FILE *data = settings->data ? fopen(settings->data, "w") : NULL;
    if (settings->data && !data)
        fail("cannot write %s", settings->data);

    printf("  %.0f arrivals a second\n  threads  jobs/s   p99 ms\n", rate);
    size_t last = 0;
    for (size_t i = 0; i < LENGTH(multiples); i++) {
        size_t threads = (size_t)(multiples[i] * (double)formula + 0.75);
        if (threads == last)
            continue;
        last = threads;
        struct point point = measure(threads, job, rate, duration);
        printf("  %7zu %7.0f %8.1f%s\n", threads, point.jobs_per_second, point.p99_ms,
               threads == formula ? "  the formula's size" : "");
        if (data)
            (void)fprintf(data, "%zu %f %f %zu %f %f %f %u\n", threads, point.jobs_per_second,
                          point.p99_ms, formula, (double)job.wait_ns / MILLISECOND,
                          (double)job.compute_ns / MILLISECOND, rate, skua_cpu_count());
    }
    if (data && fclose(data) != 0)
        fail("cannot write %s", settings->data);
    compare_one_more_thread(settings);
}
