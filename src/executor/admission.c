/* admission.c: where a new job goes. */
#include "executor/executor.h"

#include "os/clock.h"

/* How many jobs a thread may nest on its stack because it met its own pool's full queue. */
#define MAX_INLINE_DEPTH 64

struct attempt {
    struct sched *sched;
    struct item job;
};

/* In the order of Java's ThreadPoolExecutor: a core thread, the queue, an extra thread. */
static skua_status admit(void *arg)
{
    const struct attempt *attempt = arg;
    struct sched *sched = attempt->sched;
    if (crew_is_below_core(&sched->crew) && crew_grow(sched, UP_TO_CORE, attempt->job) == SKUA_OK)
        return SKUA_OK;
    skua_status status = inbox_offer(sched, attempt->job);
    if (status == SKUA_FULL && crew_can_grow(&sched->crew))
        status = crew_grow(sched, UP_TO_MAX, attempt->job);
    return status;
}

static void run_here(void *arg)
{
    const struct attempt *attempt = arg;
    attempt->sched->client->run_job(attempt->sched, attempt->job);
}

static skua_status block(struct attempt *attempt)
{
    static THREAD_LOCAL unsigned inline_depth;
    if (!lane_held_in(attempt->sched))
        return inbox_retry(attempt->sched, admit, attempt, NEVER);

    /* The room that a thread inside the pool waited for might be its own to make. */
    if (inline_depth == MAX_INLINE_DEPTH)
        return SKUA_FULL;
    inline_depth++;
    visit_run(attempt->sched, run_here, attempt);
    inline_depth--;
    return SKUA_OK;
}

skua_status executor_execute(struct executor *executor, struct item job)
{
    struct attempt attempt = {&executor->sched, job};
    skua_status status = admit(&attempt);
    return status == SKUA_FULL && executor->policy == SKUA_BLOCK ? block(&attempt) : status;
}
