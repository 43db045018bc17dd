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
    return (skua_usage){1, compute, cpu_wait, away - cpu_wait};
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

int64_t meter_run(struct meter *meter, void (*run)(struct thread_context *, struct item),
                  struct thread_context *worker, struct item job)
{
    int64_t start = clock_now();
    /* A worker's first job may have bypassed the queue, and then has no stamp. */
    int64_t queued = worker->take_cursor.stamp;
    histogram_record(&meter->queue_time, queued ? start - queued : 0);

    int64_t end;
    if (earns_sample(meter, start)) {
        struct usage before = usage_before();
        run(worker, job);
        struct usage after = usage_after();
        add_usage(meter, meter_split(before, after));
        start = before.time;
        end = after.time;
    } else {
        run(worker, job);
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

void meter_add(struct meter *sum, struct meter *part)
{
    histogram_add(&sum->queue_time, &part->queue_time);
    histogram_add(&sum->run_time, &part->run_time);
    add_usage(sum, meter_usage(part));
}
