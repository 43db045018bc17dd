#include "sched/workers/throttle.h"

#include "sched/sched.h"

/* A batch takes this long to form for each job of capacity, up to that of a deep queue. */
#define BATCH_NS_PER_JOB 8
#define DEEP_QUEUE 512

/* A pause only adds delay to a producer that waits for each result. So it is tried now and then,
 * and kept up only while it leads to long streaks. */
#define WORTHWHILE_STREAK 12
#define IDLES_PER_TRIAL 64

/* A pool that is told to spin this long does so even on a shared CPU. */
#define DELIBERATE_SPIN MILLISECOND

/* About what it costs to take a job from under another core. */
#define TINY_JOB_NS 150
#define BATCHES_TO_SIT_OUT 8

/* A shorter sleep would be mostly the kernel's timer slack. */
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP MILLISECOND

static int64_t batch_ns(const struct sched *sched)
{
    size_t capacity = sched->injector.priorities.capacity;
    int64_t span = (int64_t)(capacity < DEEP_QUEUE ? capacity : DEEP_QUEUE) * BATCH_NS_PER_JOB;
    return span < sched->spin_ns ? span : sched->spin_ns;
}

bool throttle_pause(struct thread_context *worker, struct spin *spin)
{
    size_t streak = worker->streak;
    worker->streak = 0;
    if (streak == 0)
        return true;
    if (streak < WORTHWHILE_STREAK && worker->until_pause-- > 0)
        return !spin_shares_cpu() || worker->sched->spin_ns >= DELIBERATE_SPIN;
    worker->until_pause = IDLES_PER_TRIAL;
    injector_add_idle_permit(worker);
    spin_for(spin, batch_ns(worker->sched));
    return true;
}

void throttle_run_contended(struct thread_context *worker, struct item job)
{
    struct sched *sched = worker->sched;
    int64_t start = clock_now();
    sched->client.run_job(worker, job);
    struct spin spin = spin_begin();
    if (spin.now - start >= TINY_JOB_NS || !priorities_have_items(&sched->injector.priorities))
        return;
    /* Somebody has to stay. relaxed: it only picks who. */
    if (FETCH_ADD(sched->injector.sitting_out, 1, RELAXED) + 1 < idle_count_awake(sched))
        spin_for(&spin, BATCHES_TO_SIT_OUT * batch_ns(sched));
    FETCH_SUB(sched->injector.sitting_out, 1, RELAXED);
    worker->streak = 0; /* the next take is overtaken in any case */
}

static bool should_wake(void *arg, struct parker *parker)
{
    struct injector *injector = arg;
    parkers_register(&injector->nappers, parker);
    return permits_waiting(&injector->permits) == 0 || permits_are_closed(&injector->permits);
}

void throttle_nap(struct sched *sched, int64_t span, int64_t deadline)
{
    int64_t until = clock_now() + span;
    park_until(should_wake, &sched->injector,
               (struct timeout){until < deadline ? until : deadline, .stoppable = true});
}

/* The time that a job takes to leave the queue, or a negative one if none did. */
static int64_t time_jobs(struct sched *sched, struct spin *spin, int64_t deadline)
{
    struct injector *injector = &sched->injector;
    int64_t start = spin->now;
    uint64_t before = permits_granted(&injector->permits);
    while (!spin_exceeds(spin, sched->spin_ns) && spin->now < deadline &&
           !stop_is_raised(this_thread.stop)) {
        spin_for(spin, batch_ns(sched));
        int64_t freed = (int64_t)((permits_granted(&injector->permits) - before) / PERMIT);
        if (freed > 0)
            return freed < (int64_t)(injector->priorities.capacity / 4)
                       ? (spin->now - start) / freed
                       : 0;
        if (wait_queue_length(&injector->producers) > 0)
            break;
        if (permits_would_answer(&injector->permits))
            return 0;
    }
    return -1;
}

int64_t throttle_watch(struct sched *sched, struct spin *spin, int64_t deadline)
{
    struct injector *injector = &sched->injector;
    size_t half = injector->priorities.capacity / 2;
    /* relaxed: it only picks who spins. */
    bool is_continuation = !EXCHANGE(injector->is_watched, true, RELAXED);
    if (!is_continuation && half >= DEEP_QUEUE / 2)
        return LONGEST_NAP;
    int64_t job_ns = time_jobs(sched, spin, deadline);
    if (is_continuation)
        STORE(injector->is_watched, false, RELAXED);
    if (job_ns <= 0)
        return job_ns;

    /* Spinning on beside slow jobs would take a CPU from them. */
    if (job_ns >= LONGEST_NAP || half >= (size_t)LONGEST_NAP ||
        job_ns * (int64_t)half >= LONGEST_NAP)
        return half > 0 ? LONGEST_NAP : 0;
    return job_ns * (int64_t)half >= SHORTEST_NAP ? job_ns * (int64_t)half : 0;
}
