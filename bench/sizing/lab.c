#include "sizing/lab.h"

#include <math.h>
#include <stdio.h>

#define TOP_UP_INTERVAL (10 * MILLISECOND)

void report(const char *what, double figure, double least, double most)
{
    printf("  %-58s %9.2f  %-6s ", what, figure,
           figure >= least && figure <= most ? "met" : "MISSED");
    if (isinf(least))
        printf("at most %g\n", most);
    else if (isinf(most))
        printf("at least %g\n", least);
    else
        printf("%g to %g\n", least, most);
}

void report_plain(const char *what, double figure)
{
    printf("  %-58s %9.2f\n", what, figure);
}

void require(skua_status status)
{
    if (status != SKUA_OK)
        fail("%s", skua_strerror(status));
}

skua_pool *open_pool(skua_config config)
{
    skua_pool *pool;
    if (skua_config_error(&config))
        fail("%s", skua_config_error(&config));
    require(skua_pool_create(&pool, &config));
    return pool;
}

void close_pool(skua_pool *pool)
{
    skua_shutdown_now(pool);
    require(skua_pool_destroy(pool));
}

void compute(int64_t ns)
{
    int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        spin_ns(10 * MICROSECOND);
}

int perform(void *job_shape)
{
    const struct job_shape *job = job_shape;
    if (job->wait_ns > 0)
        sleep_ns(job->wait_ns);
    compute(job->compute_ns);
    return 0;
}

size_t formula_size(struct job_shape job)
{
    skua_workload workload = {skua_cpu_count(), 1, (double)job.wait_ns, (double)job.compute_ns, 0};
    size_t threads;
    require(skua_workload_threads(&workload, &threads));
    return threads;
}

skua_config sized(size_t threads)
{
    skua_config config = skua_config_fixed(threads);
    config.queue_capacity = 1024;
    return config;
}

double saturate(skua_pool *pool, int (*fn)(void *), void *arg, int64_t duration)
{
    uint64_t done = skua_pool_stats(pool).done;
    int64_t start = now_ns();
    do {
        while (skua_try_submit(pool, &(skua_job){.fn = fn, .arg = arg}, NULL) == SKUA_OK) {
        }
        sleep_ns(TOP_UP_INTERVAL);
    } while (now_ns() - start < duration);
    return (double)(skua_pool_stats(pool).done - done) * SECOND / (double)(now_ns() - start);
}

double capacity_of(size_t threads, struct job_shape job, int64_t duration)
{
    skua_pool *pool = open_pool(sized(threads));
    saturate(pool, perform, &job, duration / 5);
    double rate = saturate(pool, perform, &job, duration);
    close_pool(pool);
    return rate;
}
