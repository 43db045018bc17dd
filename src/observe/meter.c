#include "observe/meter.h"

#include "os/clock.h"

/* A sample costs about ten microseconds. A worker earns one in each interval, and can save some up,
 * so that short jobs between long ones get their share. The choice never depends on the job. */
#define SAMPLE_INTERVAL (4 * MILLISECOND)
#define SAVED_SAMPLES 16

static int64_t within(int64_t ns, int64_t most)
{
    ns = ns < most ? ns : most;
    return ns > 0 ? ns : 0;
}

skua_usage meter_split(struct usage before, struct usage after)
{
    int64_t wall = after.time - before.time;
    int64_t compute = within(after.cpu_ns - before.cpu_ns, wall);
    int64_t away = wall - compute;
    int64_t cpu_wait = 0;
    if (after.sleeps == before.sleeps)
        cpu_wait = away; /* which covers time that a hypervisor took, too */
    else if (before.run_queue_ns != USAGE_UNKNOWN && after.run_queue_ns != USAGE_UNKNOWN)
        cpu_wait = within(after.run_queue_ns - before.run_queue_ns, away);
    else if (after.preemptions != before.preemptions)
        return (skua_usage){0};
    return (skua_usage){1, compute, cpu_wait, away - cpu_wait, {0}};
}

static void add_usage(struct meter *meter, skua_usage usage)
{
    count_up(&meter->compute_ns, (uint64_t)usage.compute_ns);
    count_up(&meter->cpu_wait_ns, (uint64_t)usage.cpu_wait_ns);
    count_up(&meter->blocked_ns, (uint64_t)usage.blocked_ns);
    count_up(&meter->sampled_jobs, usage.jobs);
}

static bool earns_sample(struct meter *meter, int64_t now)
{
    if (now < meter->next_sample)
        return false;
    int64_t oldest = now - SAVED_SAMPLES * SAMPLE_INTERVAL;
    meter->next_sample =
        (meter->next_sample > oldest ? meter->next_sample : oldest) + SAMPLE_INTERVAL;
    return true;
}

int64_t meter_run(struct meter *meter, struct worker *worker, struct item job)
{
    int64_t start = clock_now();
    /* A worker's first job may have bypassed the queue, and then has no stamp. */
    int64_t queued = worker_consumer(worker)->cursor.stamp;
    histogram_record(&meter->queue_time, queued ? start - queued : 0);

    int64_t end;
    if (earns_sample(meter, start)) {
        struct usage before = usage_before();
        job_run_on_worker(worker, job);
        struct usage after = usage_after();
        add_usage(meter, meter_split(before, after));
        start = before.time;
        end = after.time;
    } else {
        job_run_on_worker(worker, job);
        end = clock_now();
    }
    histogram_record(&meter->run_time, end - start);
    return end;
}

skua_usage meter_usage(struct meter *meter)
{
    return (skua_usage){
        .jobs = LOAD(meter->sampled_jobs, RELAXED),
        .compute_ns = (int64_t)LOAD(meter->compute_ns, RELAXED),
        .cpu_wait_ns = (int64_t)LOAD(meter->cpu_wait_ns, RELAXED),
        .blocked_ns = (int64_t)LOAD(meter->blocked_ns, RELAXED),
    };
}

static struct meter *first_of(struct meters *meters)
{
    return LOAD(meters->first, ACQUIRE); /* acquire: pairs with the release in meters_take() */
}

struct meter *meters_take(struct meters *meters)
{
    struct meter *first = first_of(meters);
    /* acquire: pairs with meters_give_back(), for the counts. */
    for (struct meter *meter = first; meter; meter = meter->next)
        if (LOAD(meter->is_vacant, RELAXED) && EXCHANGE(meter->is_vacant, false, ACQUIRE))
            return meter;
    struct meter *made = memory_lines(sizeof *made);
    if (!made)
        return NULL;
    do
        made->next = first;
    while (!CAS(meters->first, first, made, RELEASE));
    return made;
}

void meters_give_back(struct meter *meter)
{
    STORE(meter->is_vacant, true, RELEASE);
}

void meters_add(struct meter *sum, struct meters *meters)
{
    for (struct meter *part = first_of(meters); part; part = part->next) {
        histogram_add(&sum->queue_time, &part->queue_time);
        histogram_add(&sum->run_time, &part->run_time);
        add_usage(sum, meter_usage(part));
    }
}

void meters_destroy(struct meters *meters)
{
    for (struct meter *meter = first_of(meters), *next; meter; meter = next) {
        next = meter->next;
        free(meter);
    }
}
