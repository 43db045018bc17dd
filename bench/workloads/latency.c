/* latency.c: how long work waits before it starts. The value is the median of many delays. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/checked_loop.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    QUICK_DELAYS = 3,
    CHILDREN = 4,
    /* A loop in the background is about 1 ms of work. */
    LOOP_ITEMS = 1024,
    LOOP_ITEM_NS = 1000
};

#define MAX_DURATION_NS (300 * MILLISECOND)
#define PATIENCE_NS (100 * MICROSECOND)
#define PARENT_WORK_NS (3 * MILLISECOND)

struct experiment {
    int64_t (*delay_ns)(const struct contestant *contestant);
    unsigned repeats;
};

/* The starts of the jobs or tasks of one delay. Static, so that even a job that runs twice has
 * somewhere to say so. */
static struct {
    _Atomic int64_t latest_ns;
    atomic_uint count;
} starts;

static void note_start(void *unused)
{
    (void)unused;
    int64_t now = now_ns();
    int64_t latest = atomic_load(&starts.latest_ns);
    while (latest < now && !atomic_compare_exchange_weak(&starts.latest_ns, &latest, now)) {
    }
    atomic_fetch_add(&starts.count, 1);
}

static int64_t latest_start(unsigned expected)
{
    unsigned count = atomic_exchange(&starts.count, 0);
    if (count != expected)
        fail("%u calls started instead of %u", count, expected);
    return atomic_load(&starts.latest_ns);
}

static int starting_job(void *unused)
{
    note_start(unused);
    return 0;
}

static int64_t job_delay(const struct contestant *contestant)
{
    int64_t submitted = now_ns();
    contestant->execute(starting_job, NULL);
    /* Yield in the end, in case the worker is waiting for this very CPU. */
    while (atomic_load(&starts.count) == 0)
        if (now_ns() - submitted > PATIENCE_NS)
            sched_yield();
    return latest_start(1) - submitted;
}

static int64_t warm_delay(const struct contestant *contestant)
{
    spin_ns(5 * MICROSECOND);
    return job_delay(contestant);
}

static int64_t parked_delay(const struct contestant *contestant)
{
    sleep_ns(3 * MILLISECOND);
    return job_delay(contestant);
}

/* Every core is busy, so waiting awake would take one from the worker that is to start the job. */
static int64_t crowded_delay(const struct contestant *contestant)
{
    sleep_ns(MILLISECOND);
    int64_t submitted = now_ns();
    contestant->execute(starting_job, NULL);
    while (atomic_load(&starts.count) == 0)
        sleep_ns(MILLISECOND);
    return latest_start(1) - submitted;
}

static void compute_silently(void *unused)
{
    (void)unused;
    spin_ns(PARENT_WORK_NS);
}

static int64_t last_child_delay(const struct contestant *contestant)
{
    int64_t spawned = now_ns();
    contestant->fork_beside(note_start, CHILDREN, compute_silently, NULL);
    return latest_start(CHILDREN) - spawned;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct experiment *experiment = params;
    unsigned repeats = trial->quick ? QUICK_DELAYS : experiment->repeats;
    double *delays = allocate(repeats, sizeof *delays);
    size_t count = 0;

    struct stopwatch started = stopwatch_start();
    do
        delays[count++] = (double)experiment->delay_ns(contestant) / MICROSECOND;
    while (count < repeats && now_ns() - started.wall_ns < MAX_DURATION_NS);
    struct sample sample = stopwatch_stop(started);

    sample.value = sort_for_median(delays, count);
    free(delays);
    return sample;
}

/* Some pools start a thread for each of their first jobs, and the others did so before the clock.
 */
static struct sample measure_jobs(const struct contestant *contestant, const struct trial *trial,
                                  const void *params)
{
    for (unsigned i = 0; i < trial->threads; i++)
        job_delay(contestant);
    return measure(contestant, trial, params);
}

struct loop_stream {
    struct checked_loop loop;
    atomic_bool stopped;
};

/* It also stops by itself, so that a pool which starves its jobs gets a bad figure, not a hang. */
static void *stream_loops(void *arg)
{
    struct loop_stream *stream = arg;
    int64_t end_ns = now_ns() + 2 * MAX_DURATION_NS;
    do
        checked_loop_pass(&stream->loop);
    while (!atomic_load(&stream->stopped) && now_ns() < end_ns);
    return NULL;
}

static struct sample measure_under_loops(const struct contestant *contestant,
                                         const struct trial *trial, const void *params)
{
    static const uint32_t steps = GRAIN_STEPS(LOOP_ITEM_NS);
    struct loop_stream stream = {checked_loop_create(contestant, LOOP_ITEMS, visit_grains, &steps),
                                 false};
    pthread_t thread = start_thread(stream_loops, &stream);
    struct sample sample = measure_jobs(contestant, trial, params);
    atomic_store(&stream.stopped, true);
    pthread_join(thread, NULL);
    checked_loop_finish(&stream.loop);
    return sample;
}

static bool executes_beside_loops(const struct contestant *contestant)
{
    return contestant->execute && contestant->loop && contestant->callers_share_loops;
}

static bool executes(const struct contestant *contestant)
{
    return contestant->execute != NULL;
}

static bool forks_beside(const struct contestant *contestant)
{
    return contestant->fork_beside != NULL;
}

static const struct method job_start = {
    .unit = "us", .workers_only = true, .suits = executes, .measure = measure_jobs};
static const struct method crowded_job_start = {.unit = "us",
                                                .workers_only = true,
                                                .suits = executes_beside_loops,
                                                .measure = measure_under_loops};
static const struct method task_start = {
    .unit = "us", .min_threads = 2, .suits = forks_beside, .measure = measure};

const struct workload latency_workloads[] = {
    {"latency-warm", FAMILY_LATENCY, "from submit to start, 5 us between jobs", &job_start,
     &(const struct experiment){warm_delay, 20000}},
    {"latency-parked", FAMILY_LATENCY, "from submit to start, 3 ms between jobs", &job_start,
     &(const struct experiment){parked_delay, 80}},
    {"last-child", FAMILY_LATENCY,
     "from spawn to the start of the last of 4 children of a busy parent", &task_start,
     &(const struct experiment){last_child_delay, 80}},
    {"latency-under-loops", FAMILY_MIXED,
     "from submit to start, while loops of 1 ms run back to back", &crowded_job_start,
     &(const struct experiment){crowded_delay, 150}},
    {0},
};
