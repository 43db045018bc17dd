/* idle.c: what the workers of a pool cost once it has run out of work. */
#include "harness/workload.h"

#include <semaphore.h>
#include <sys/resource.h>

#define SETTLE_NS (50 * MILLISECOND)
#define WATCH_NS (500 * MILLISECOND)
#define QUICK_NS MILLISECOND

/* Something that the kernel counts for the whole process, and for the calling thread. */
struct meter {
    double (*process)(void);
    double (*caller)(void);
};

static double process_cpu_us(void)
{
    return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / MICROSECOND;
}

static double caller_cpu_us(void)
{
    return (double)clock_ns(CLOCK_THREAD_CPUTIME_ID) / MICROSECOND;
}

static double switches(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_nvcsw + usage.ru_nivcsw);
}

static double process_switches(void)
{
    return switches(RUSAGE_SELF);
}

static double caller_switches(void)
{
    return switches(RUSAGE_THREAD);
}

static void short_task(void *unused)
{
    (void)unused;
    spin_ns(200 * MICROSECOND);
}

static int short_job(void *done)
{
    short_task(NULL);
    return sem_post(done);
}

/* Workers start on demand, so a pool that had never worked would have nothing to measure. */
static void exercise(const struct contestant *contestant, unsigned threads)
{
    static sem_t done;
    sem_init(&done, 0, 0);
    for (unsigned i = 0; i < threads; i++)
        contestant->execute(short_job, &done);
    for (unsigned finished = 0; finished < threads;)
        finished += sem_wait(&done) == 0;
    contestant->fork_beside(short_task, threads, short_task, NULL);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct meter *meter = params;
    exercise(contestant, trial->threads);
    sleep_ns(trial->quick ? QUICK_NS : SETTLE_NS);

    /* The caller's readings enclose the process's, so that reading is never charged to workers. */
    struct stopwatch started = stopwatch_start();
    double caller_before = meter->caller();
    double process_before = meter->process();
    sleep_ns(trial->quick ? QUICK_NS : WATCH_NS);
    double process = meter->process() - process_before;
    double caller = meter->caller() - caller_before;
    struct sample sample = stopwatch_stop(started);

    sample.value = process > caller ? process - caller : 0;
    return sample;
}

static bool runs_jobs_and_tasks(const struct contestant *contestant)
{
    return contestant->execute && contestant->fork_beside;
}

static const struct method cpu_time = {
    .unit = "us", .workers_only = true, .suits = runs_jobs_and_tasks, .measure = measure};
static const struct method wake_ups = {
    .unit = "switches", .workers_only = true, .suits = runs_jobs_and_tasks, .measure = measure};

const struct workload idle_workloads[] = {
    {"idle-cpu", FAMILY_IDLE, "the workers' CPU time in half a second without work", &cpu_time,
     &(const struct meter){process_cpu_us, caller_cpu_us}},
    {"idle-switches", FAMILY_IDLE, "the workers' context switches in half a second without work",
     &wake_ups, &(const struct meter){process_switches, caller_switches}},
    {0},
};
