#include "executor/executor.h"

#include "os/clock.h"
#include "os/memory.h"

#include <stdio.h>

static struct executor *executor_of(struct sched *sched)
{
    return CONTAINER_OF(sched, struct executor, sched);
}

/* At most one line a second. */
static void report_failure(struct executor *executor, int code)
{
    /* relaxed: it only picks who prints. */
    int64_t now = clock_now();
    int64_t allowed = LOAD(executor->next_failure_report, RELAXED);
    if (now >= allowed && CAS(executor->next_failure_report, allowed, now + SECOND, RELAXED))
        (void)fprintf(stderr, "skua: a job in pool \"%s\" failed with code %d\n",
                      executor->sched.crew.name, code);
}

static void run_job(struct sched *sched, struct item job)
{
    int code = job.fn(job.arg);
    if (code != 0)
        report_failure(executor_of(sched), code);
}

static void ended(struct sched *sched)
{
    struct executor *executor = executor_of(sched);
    /* release: pairs with executor_destroy(). */
    STORE(executor->terminated, true, RELEASE);
    doorbell_ring(&executor->termination);
}

bool executor_init(struct executor *executor, const skua_config *config, unsigned cpus)
{
    static const struct sched_client client = {.run_job = run_job, .ended = ended};
    executor->policy = config->policy;
    return sched_init(&executor->sched, config, cpus, &client);
}

void executor_destroy(struct executor *executor)
{
    sched_shut_down(&executor->sched);
    for (;;) {
        uint32_t ticket = doorbell_ticket(&executor->termination);
        if (LOAD(executor->terminated, ACQUIRE))
            break;
        idle_sleep_aside(&executor->termination, ticket, NEVER);
    }
    sched_destroy(&executor->sched);
}
