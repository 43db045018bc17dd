#include "inject/backpressure.h"

#include "sync/tuning.h"

int64_t backpressure_batch_ns(const struct injector *injector, int64_t spin_ns)
{
    size_t capacity = injector_capacity(injector);
    int64_t span = (int64_t)(capacity < DEEP_QUEUE ? capacity : DEEP_QUEUE) * BATCH_NS_PER_JOB;
    return span < spin_ns ? span : spin_ns;
}

/* The time that a job takes to leave the queue, or a negative one if none did. */
static int64_t time_jobs(struct injector *injector, struct spin *spin, int64_t spin_ns,
                         int64_t deadline, struct stop *stop)
{
    int64_t start = spin->now;
    uint64_t before = permits_granted(&injector->permits);
    while (!spin_exceeds(spin, spin_ns) && spin->now < deadline && !stop_is_raised(stop)) {
        spin_for(spin, backpressure_batch_ns(injector, spin_ns));
        int64_t freed = (int64_t)((permits_granted(&injector->permits) - before) / PERMIT);
        if (freed >= (int64_t)(injector_capacity(injector) / 4) && freed > 0)
            return 0;
        if (freed > 0)
            return (spin->now - start) / freed;
        if (wait_queue_length(&injector->producers) > 0)
            break;
        if (injector_would_answer(injector))
            return 0;
    }
    return -1;
}

/* Workers end their jobs in bursts, so one batch may make them look slow, and the queue would then
 * run empty during the nap. The rate since the last nap began is steadier. relaxed: hints. */
static int64_t correct_by_last_nap(struct injector *injector, int64_t job_ns, int64_t now)
{
    uint64_t granted = permits_granted(&injector->permits);
    int64_t freed = (int64_t)(granted - EXCHANGE(injector->last_nap.granted, granted, RELAXED)) /
                    (int64_t)PERMIT;
    int64_t span = now - EXCHANGE(injector->last_nap.began, now, RELAXED);
    return freed > 0 && span >= freed && span / freed < job_ns ? span / freed : job_ns;
}

/* How long to sleep while so many jobs leave, or 0 if it is better to spin. */
static int64_t nap_for(size_t jobs, int64_t job_ns)
{
    /* Spinning on beside slow jobs would take a CPU from them. */
    if (job_ns >= LONGEST_NAP || jobs >= (size_t)LONGEST_NAP ||
        job_ns * (int64_t)jobs >= LONGEST_NAP)
        return jobs > 0 ? LONGEST_NAP : 0;
    return job_ns * (int64_t)jobs >= SHORTEST_NAP ? job_ns * (int64_t)jobs : 0;
}

int64_t backpressure_watch(struct injector *injector, struct spin *spin, int64_t spin_ns,
                           int64_t deadline, struct stop *stop)
{
    size_t half = injector_capacity(injector) / 2;
    /* relaxed: it only picks who spins. */
    bool is_watcher = !EXCHANGE(injector->is_watched, true, RELAXED);
    if (!is_watcher && half >= DEEP_QUEUE / 2) {
        /* The watcher will queue behind us, so we must not outsleep it. */
        int64_t last_nap_ns = LOAD(injector->last_nap.length, RELAXED);
        return last_nap_ns > 0 ? last_nap_ns : LONGEST_NAP;
    }
    int64_t job_ns = time_jobs(injector, spin, spin_ns, deadline, stop);
    if (is_watcher)
        STORE(injector->is_watched, false, RELAXED);
    if (job_ns <= 0)
        return job_ns;
    int64_t nap_ns = nap_for(half, correct_by_last_nap(injector, job_ns, spin->now));
    STORE(injector->last_nap.length, nap_ns, RELAXED);
    return nap_ns;
}

bool backpressure_ends_nap(void *injector, struct parker *parker)
{
    parkers_register(&((struct injector *)injector)->nappers, parker);
    return injector_waiting(injector) == 0 || injector_is_closed(injector);
}

void backpressure_wake_nappers(struct injector *injector)
{
    parkers_notify(&injector->nappers);
}
