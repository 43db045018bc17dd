#include "inject/backpressure.h"

/* A batch takes this long to form for each job of capacity, up to that of a deep queue. */
#define BATCH_NS_PER_JOB 8
#define DEEP_QUEUE 512

/* A shorter sleep would be mostly the kernel's timer slack. */
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP MILLISECOND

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

int64_t backpressure_watch(struct injector *injector, struct spin *spin, int64_t spin_ns,
                           int64_t deadline, struct stop *stop)
{
    size_t half = injector_capacity(injector) / 2;
    /* relaxed: it only picks who spins. */
    bool is_watcher = !EXCHANGE(injector->is_watched, true, RELAXED);
    if (!is_watcher && half >= DEEP_QUEUE / 2)
        return LONGEST_NAP;
    int64_t job_ns = time_jobs(injector, spin, spin_ns, deadline, stop);
    if (is_watcher)
        STORE(injector->is_watched, false, RELAXED);
    if (job_ns <= 0)
        return job_ns;

    /* Spinning on beside slow jobs would take a CPU from them. */
    if (job_ns >= LONGEST_NAP || half >= (size_t)LONGEST_NAP ||
        job_ns * (int64_t)half >= LONGEST_NAP)
        return half > 0 ? LONGEST_NAP : 0;
    return job_ns * (int64_t)half >= SHORTEST_NAP ? job_ns * (int64_t)half : 0;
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
