/* throughput.c: outside threads submit bursts of jobs. The value is the rate of jobs.
 *
 * Each thread counts the jobs that it ran on a cache line of its own, so that counting does not
 * become the bottleneck. java/Jobs.java does the same for the JDK.
 */
#include "harness/support.h"
#include "harness/workload.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    SHORT_DIVISOR = 100,
    /* Tickets are spread widely enough that a lost job and a repeated one rarely cancel out. */
    TICKETS = 1 << 16,
    FIB_N = 15,
    FIB_ANSWER = 610
};

/* Written only by the thread that owns it, unless each job has a thread. */
struct tally {
    alignas(CACHE_LINE) _Atomic uint64_t jobs;
    _Atomic uint64_t ticket_sum;
};

struct totals {
    uint64_t jobs;
    uint64_t ticket_sum;
};

struct burst {
    const struct contestant *contestant;
    job_fn *job;
    struct job_load load;
    struct totals submitted; /* in all bursts so far */
};

struct producer {
    const struct burst *burst;
    pthread_t thread;
    struct totals submitted;
};

static struct tally tallies[MAX_THREADS];
static atomic_uint tallies_used;
static _Thread_local struct tally *own_tally;
static unsigned job_ns;
static const struct contestant *forking_contestant;

/* A job's argument points in here, and the offset is its ticket. The bytes are never touched. */
static char tickets[TICKETS];

static void add_to_own(_Atomic uint64_t *counter, uint64_t amount)
{
    /* release: pairs with the acquire in completed(). Only we write, so the load is relaxed. */
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_release);
}

static int counted_job(void *ticket)
{
    if (job_ns != 0)
        spin_ns(job_ns);
    if (!own_tally) {
        unsigned index = atomic_fetch_add(&tallies_used, 1);
        if (index >= MAX_THREADS)
            fail("more than %d threads ran jobs", MAX_THREADS);
        own_tally = &tallies[index];
    }
    add_to_own(&own_tally->ticket_sum, (uint64_t)((char *)ticket - tickets));
    add_to_own(&own_tally->jobs, 1);
    return 0;
}

static int lone_job(void *ticket)
{
    if (job_ns != 0)
        spin_ns(job_ns);
    atomic_fetch_add(&tallies[0].ticket_sum, (uint64_t)((char *)ticket - tickets));
    atomic_fetch_add(&tallies[0].jobs, 1);
    return 0;
}

static int forking_job(void *ticket)
{
    check_fib(forking_contestant, FIB_N, FIB_ANSWER);
    return counted_job(ticket);
}

static struct totals completed(void)
{
    struct totals totals = {0};
    for (unsigned i = 0; i < atomic_load(&tallies_used) && i < MAX_THREADS; i++) {
        /* acquire: pairs with add_to_own(), so the sum covers every job that we have counted. */
        totals.jobs += atomic_load_explicit(&tallies[i].jobs, memory_order_acquire);
        totals.ticket_sum += atomic_load_explicit(&tallies[i].ticket_sum, memory_order_acquire);
    }
    return totals;
}

static void *next_ticket(struct totals *submitted)
{
    uint64_t ticket = submitted->jobs++ % TICKETS;
    submitted->ticket_sum += ticket;
    return &tickets[ticket];
}

static void submit_arrays(const struct contestant *contestant, job_fn *job, unsigned jobs,
                          void **futures, struct totals *submitted)
{
    void *args[MOST_JOBS_AT_ONCE];
    for (unsigned done = 0, count; done < jobs; done += count) {
        for (count = 0; count < MOST_JOBS_AT_ONCE && done + count < jobs; count++)
            args[count] = next_ticket(submitted);
        contestant->submit_all(job, args, count, futures ? &futures[done] : NULL);
    }
}

static struct totals execute_jobs(const struct contestant *contestant, job_fn *job, unsigned jobs)
{
    struct totals submitted = {0};
    if (contestant->submit_all)
        submit_arrays(contestant, job, jobs, NULL, &submitted);
    while (submitted.jobs < jobs)
        contestant->execute(job, next_ticket(&submitted));
    return submitted;
}

static struct totals submit_and_get(const struct contestant *contestant, job_fn *job, unsigned jobs,
                                    unsigned batch)
{
    struct totals submitted = {0};
    void **futures = allocate(batch, sizeof *futures);
    while (submitted.jobs < jobs) {
        unsigned pending =
            jobs - submitted.jobs < batch ? (unsigned)(jobs - submitted.jobs) : batch;
        if (contestant->submit_all)
            submit_arrays(contestant, job, pending, futures, &submitted);
        else
            for (unsigned i = 0; i < pending; i++)
                futures[i] = contestant->submit(job, next_ticket(&submitted));
        for (unsigned i = 0; i < pending; i++)
            if (contestant->get(futures[i]) != 0)
                fail("a future reported a code that its job did not return");
    }
    free(futures);
    return submitted;
}

static void *produce(void *arg)
{
    struct producer *producer = arg;
    const struct contestant *contestant = producer->burst->contestant;
    const struct job_load *load = &producer->burst->load;
    job_fn *job = producer->burst->job;
    unsigned jobs = load->jobs / load->producers;
    producer->submitted = load->batch ? submit_and_get(contestant, job, jobs, load->batch)
                                      : execute_jobs(contestant, job, jobs);
    return NULL;
}

/* A lost job keeps this waiting until the driver's time limit. */
static void await_and_check(struct totals submitted)
{
    while (completed().jobs < submitted.jobs)
        sleep_ns(50 * MICROSECOND);
    struct totals done = completed();
    if (done.jobs != submitted.jobs || done.ticket_sum != submitted.ticket_sum)
        fail("%" PRIu64 " jobs did not run once each: there were %" PRIu64 " runs", submitted.jobs,
             done.jobs);
}

static void run_burst(void *arg)
{
    struct burst *burst = arg;
    struct producer *producers = allocate(burst->load.producers, sizeof *producers);
    for (unsigned i = 0; i < burst->load.producers; i++) {
        producers[i].burst = burst;
        producers[i].thread = start_thread(produce, &producers[i]);
    }
    for (unsigned i = 0; i < burst->load.producers; i++) {
        pthread_join(producers[i].thread, NULL);
        burst->submitted.jobs += producers[i].submitted.jobs;
        burst->submitted.ticket_sum += producers[i].submitted.ticket_sum;
    }
    free(producers);
    await_and_check(burst->submitted);
}

static struct job_load load_of(const void *params, bool shortened)
{
    struct job_load load = *(const struct job_load *)params;
    if (shortened)
        load.jobs /= SHORT_DIVISOR;
    return load;
}

static struct assignment assign(const struct trial *trial, const void *params)
{
    return (struct assignment){.load = load_of(params, trial->quick)};
}

/* The value is the jobs that end in `unit_ns`. */
static struct sample time_bursts(const struct contestant *contestant, const struct trial *trial,
                                 job_fn *job, struct job_load load, int64_t unit_ns)
{
    struct burst burst = {contestant, job, load, {0}};
    job_ns = burst.load.job_ns;
    struct sample sample = time_steps(trial, run_burst, &burst, unit_ns);
    sample.value = burst.load.jobs / sample.value;
    return sample;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    struct job_load load = load_of(params, trial->quick || contestant->thread_per_job);
    if (!contestant->thread_per_job)
        return time_bursts(contestant, trial, counted_job, load, MICROSECOND);
    atomic_store(&tallies_used, 1);
    return time_bursts(contestant, trial, lone_job, load, MICROSECOND);
}

static struct sample measure_forking(const struct contestant *contestant, const struct trial *trial,
                                     const void *params)
{
    forking_contestant = contestant;
    return time_bursts(contestant, trial, forking_job, load_of(params, trial->quick), MILLISECOND);
}

static bool forks_in_jobs(const struct contestant *contestant)
{
    return contestant->execute && contestant->fib && contestant->jobs_can_fork;
}

static bool executes(const struct contestant *contestant)
{
    return contestant->execute || contestant->submit_all;
}

static bool has_futures(const struct contestant *contestant)
{
    return contestant->get != NULL;
}

static const struct method job_rate = {
    .unit = "M jobs/s",
    .higher_is_better = true,
    .workers_only = true,
    .suits = executes,
    .measure = measure,
    .assign = assign,
};
static const struct method future_rate = {
    .unit = "M jobs/s",
    .higher_is_better = true,
    .workers_only = true,
    .suits = has_futures,
    .measure = measure,
    .assign = assign,
};
static const struct method forking_rate = {
    .unit = "k jobs/s",
    .higher_is_better = true,
    .workers_only = true,
    .suits = forks_in_jobs,
    .measure = measure_forking,
};

/* Even a hundredth of each burst divides evenly among its producers. */
const struct workload throughput_workloads[] = {
    {"submit-1p-0us", FAMILY_JOBS, "empty jobs from 1 producer", &job_rate,
     &(const struct job_load){.producers = 1, .jobs = 400000}},
    {"submit-8p-0us", FAMILY_JOBS, "empty jobs from 8 producers", &job_rate,
     &(const struct job_load){.producers = 8, .jobs = 400000}},
    {"submit-1p-1us", FAMILY_JOBS, "jobs of 1 us from 1 producer", &job_rate,
     &(const struct job_load){.producers = 1, .jobs = 80000, .job_ns = 1000}},
    {"submit-8p-1us", FAMILY_JOBS, "jobs of 1 us from 8 producers", &job_rate,
     &(const struct job_load){.producers = 8, .jobs = 80000, .job_ns = 1000}},
    {"submit-1p-10us", FAMILY_JOBS, "jobs of 10 us from 1 producer", &job_rate,
     &(const struct job_load){.producers = 1, .jobs = 16000, .job_ns = 10000}},
    {"submit-8p-10us", FAMILY_JOBS, "jobs of 10 us from 8 producers", &job_rate,
     &(const struct job_load){.producers = 8, .jobs = 16000, .job_ns = 10000}},
    {"get-1", FAMILY_JOBS, "submit an empty job, then get its future", &future_rate,
     &(const struct job_load){.producers = 1, .jobs = 8000, .batch = 1}},
    {"get-1000", FAMILY_JOBS, "submit 1,000 empty jobs, then get their futures", &future_rate,
     &(const struct job_load){.producers = 1, .jobs = 200000, .batch = 1000}},
    {"forking-jobs", FAMILY_MIXED, "jobs that each fork fib(15), from 1 producer", &forking_rate,
     &(const struct job_load){.producers = 1, .jobs = 2000}},
    {0},
};
