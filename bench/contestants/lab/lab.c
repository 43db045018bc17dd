#include "contestants/lab/lab.h"

#include <stdlib.h>

#define TOP_UP_INTERVAL (10 * MILLISECOND)
#define QUICK_DIVISOR 25
#define LONGEST_US 10000000
#define HIGHEST_RATE 1000000

struct job_shape blocking_job = {50 * MILLISECOND, 5 * MILLISECOND};
double arrivals_per_second;
static int64_t divisor = 1;

static void read_job(const char *text)
{
    char *rest = NULL;
    long long wait = strtoll(text, &rest, 10);
    long long compute = *rest == ',' ? strtoll(rest + 1, &rest, 10) : 0;
    if (wait < 0 || wait > LONGEST_US || compute < 1 || compute > LONGEST_US ||
        (*rest != '\0' && *rest != ','))
        fail("SKUA_BENCH_JOB must be WAIT_US,COMPUTE_US[,RATE], not '%s'", text);
    blocking_job = (struct job_shape){wait * MICROSECOND, compute * MICROSECOND};
    if (*rest == ',')
        arrivals_per_second = parse_count("SKUA_BENCH_JOB's rate", rest + 1, HIGHEST_RATE);
}

static void start(const struct trial *trial)
{
    divisor = trial->quick ? QUICK_DIVISOR : 1;
    const char *text = getenv("SKUA_BENCH_JOB"); /* NOLINT(concurrency-mt-unsafe): one thread */
    if (text)
        read_job(text);
    if (arrivals_per_second == 0)
        arrivals_per_second = 0.95 * skua_cpu_count() * SECOND / (double)blocking_job.compute_ns;
}

struct contestant this_contestant(void)
{
    static const struct workload *const own[] = {
        sweep_workloads, advice_workloads,   two_pool_workloads, cost_workloads,
        timer_workloads, timeline_workloads, search_workloads,   NULL,
    };
    return (struct contestant){.start = start, .own_workloads = own};
}

int64_t scaled(int64_t full)
{
    return full / divisor;
}

void require_ok(skua_status status)
{
    if (status != SKUA_OK)
        fail("%s", skua_strerror(status));
}

skua_pool *open_pool(skua_config config)
{
    skua_pool *pool;
    if (skua_config_error(&config))
        fail("%s", skua_config_error(&config));
    require_ok(skua_pool_create(&pool, &config));
    return pool;
}

void close_pool(skua_pool *pool)
{
    skua_shutdown_now(pool);
    require_ok(skua_pool_destroy(pool));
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
    require_ok(skua_workload_threads(&workload, &threads));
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
