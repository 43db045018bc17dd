#include "jdk/observe.h"

#include "jdk/job.h"
#include "support/poll.h"

#include <inttypes.h>
#include <stdio.h>

static struct {
    atomic_uint before, after, after_failed, unhandled, terminations;
} calls;

static void before_job(const skua_job *job, void *arg)
{
    (void)job, (void)arg;
    calls.before++;
}

static void after_job(const skua_job *job, int code, void *arg)
{
    (void)job, (void)arg;
    calls.after++;
    calls.after_failed += code != 0;
}

static void on_failure(const skua_job *job, int code, void *arg)
{
    (void)job, (void)code, (void)arg;
    calls.unhandled++;
}

static void terminated(void *arg)
{
    (void)arg;
    calls.terminations++;
}

skua_hooks counting_hooks(void)
{
    calls.before = calls.after = calls.after_failed = calls.unhandled = calls.terminations = 0;
    return (skua_hooks){.before_job = before_job,
                        .after_job = after_job,
                        .on_failure = on_failure,
                        .terminated = terminated};
}

const char *status_word(skua_status status)
{
    static const char *const words[] = {
        [SKUA_OK] = "ok",
        [SKUA_FULL] = "full",
        [SKUA_SHUTDOWN] = "shutdown",
        [SKUA_TIMEOUT] = "pending",
        [SKUA_CANCELLED] = "cancelled",
        [SKUA_DROPPED] = "dropped",
        [SKUA_FAILED] = "failed",
        [SKUA_STOPPED] = "stopped",
        [SKUA_INVALID] = "invalid",
        [SKUA_NO_RESOURCES] = "no-resources",
        [SKUA_DEADLOCK] = "deadlock",
    };
    return words[status];
}

static size_t threads_that_may_idle(const skua_stats *stats, skua_pool_state state)
{
    if (state != SKUA_POOL_RUNNING)
        return 0;
    if (stats->keep_alive_ns == SKUA_FOREVER)
        return stats->max_threads;
    return stats->core_timeout ? 0 : stats->core_threads;
}

static bool has_nothing_to_do(skua_pool *pool, skua_stats *stats)
{
    size_t blocked = jobs_blocked();
    *stats = skua_pool_stats(pool);
    skua_pool_state state = skua_pool_get_state(pool);
    if (stats->active_jobs != blocked)
        return false;
    if (stats->threads == 0 && state != SKUA_POOL_RUNNING)
        return state == SKUA_POOL_TERMINATED;
    return stats->threads == blocked ||
           (stats->waiting_jobs == 0 && stats->threads <= threads_that_may_idle(stats, state));
}

/* A job can slip between the counts of one snapshot, but not between two that agree. */
static bool is_quiet(skua_pool *pool, skua_stats *stats)
{
    skua_stats earlier;
    return has_nothing_to_do(pool, &earlier) && has_nothing_to_do(pool, stats) &&
           earlier.threads == stats->threads && earlier.active_jobs == stats->active_jobs &&
           earlier.waiting_jobs == stats->waiting_jobs && earlier.completed == stats->completed;
}

void observe(skua_pool *pool, bool starts_race)
{
    static const char *const states[] = {
        [SKUA_POOL_RUNNING] = "running",
        [SKUA_POOL_SHUT_DOWN] = "shut-down",
        [SKUA_POOL_STOPPING] = "shut-down", /* Java's queries do not tell the two apart */
        [SKUA_POOL_TERMINATED] = "terminated",
    };
    skua_stats stats;
    POLL_UNTIL(is_quiet(pool, &stats));

    jobs_print_started(starts_race);
    printf(" state=%s core=%zu max=%zu threads=%zu peak=%zu active=%zu queued=%zu",
           states[skua_pool_get_state(pool)], stats.core_threads, stats.max_threads, stats.threads,
           stats.peak_threads, stats.active_jobs, stats.waiting_jobs);
    printf(" completed=%" PRIu64 " tasks=%" PRIu64, stats.completed,
           stats.completed + stats.active_jobs + stats.waiting_jobs);
    printf(" before=%u after=%u after-failed=%u unhandled=%u terminations=%u", calls.before,
           calls.after, calls.after_failed, calls.unhandled, calls.terminations);
    for (struct job *job = jobs; job < jobs + MAX_JOBS; job++) {
        if (job->name)
            printf(" %c=%s", job->name, job->progress);
        if (job->future)
            printf(" %c.future=%s", job->name, status_word(skua_future_get(job->future, 0, NULL)));
    }
}
