/** @file skua/later.h
 * Work that happens later: when a future settles, or when a time has come.
 *
 * A follow-up or a timer is accepted at once, and takes no room until it is due. It then joins the
 * queue even if that is full, or the pool is shut down, so no policy refuses or drops it; other
 * submitters find less room until it has started. A pool does not terminate while it has one, and
 * skua_shutdown_now() and skua_shutdown_drain() take them out with the waiting jobs.
 */
#ifndef SKUA_LATER_H
#define SKUA_LATER_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Call callback(future, arg) once, when @p future has settled in any way.
 *
 * Callbacks run in the order of their registration, on the thread that settles the future, after
 * its waiters have been woken and its follow-ups queued. If it has settled already, the callback
 * runs here. Callbacks that set off callbacks nest 16 deep; further ones run when those return.
 *
 * The future stays valid for the call, so the caller may release it at any time. A callback holds
 * up its thread: give long work to skua_future_then().
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The callback has been or will be called.
 * @retval SKUA_INVALID      @p future or @p callback is NULL.
 * @retval SKUA_SHUTDOWN     The job belongs to the parent of this forked process.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_future_on_done(
    skua_future *future, void (*callback)(skua_future *future, void *arg), void *arg);

/**
 * Run @p job in @p pool once @p future is done, and store its own future in @p next.
 *
 * If @p future fails, is cancelled or is dropped, the job does not run: it is released and ends in
 * the same way, with the same code. @p next may be NULL, and @p future may be released at any time.
 * If the job is due and the pool can start no thread at all, it is dropped. The job finds
 * @p future, and so its result, with skua_job_leader().
 *
 * Threads: any.
 * Ordering: the first job's writes are visible to the second.
 *
 * @retval SKUA_OK The job was accepted.
 * @retval SKUA_SHUTDOWN, SKUA_INVALID, SKUA_NO_RESOURCES As skua_submit_with().
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_future_then(skua_future *future, skua_pool *pool,
                                                      const skua_job *job, skua_future **next);

/**
 * skua_future_then(), except that @p job runs however @p future ends, and @p next reports what
 * @p job returns.
 *
 * The job learns the outcome from a get on skua_job_leader(). A failure that it does not read there
 * is still unread.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_future_always(skua_future *future, skua_pool *pool,
                                                        const skua_job *job, skua_future **next);

/** How the runs of a periodic timer are spaced. They never overlap. */
typedef enum skua_spacing {
    SKUA_FIXED_RATE = 0,      /**< At delay + k * period. Those that were missed are skipped. */
    SKUA_FIXED_RATE_CATCH_UP, /**< The same, but missed runs follow back to back, as in Java. */
    SKUA_FIXED_DELAY          /**< A period after the end of the last run. */
} skua_spacing;

/** What skua_shutdown() does to a timer. A run that is in the queue already still takes place. */
typedef enum skua_at_shutdown {
    SKUA_KEEP_IF_ONE_SHOT = 0,
    SKUA_KEEP_TIMER, /**< The pool does not terminate until the timer has ended. */
    SKUA_CANCEL_TIMER
} skua_at_shutdown;

/** When to run a job. Start from zero. */
typedef struct skua_timer {
    /** Until the first run. Less than zero counts as zero. */
    int64_t delay_ns;
    /** Between runs; 0 for a single one. */
    int64_t period_ns;
    skua_spacing spacing;
    skua_at_shutdown at_shutdown;
    uint32_t reserved_[2];
} skua_timer;

/**
 * Run @p job in @p pool as @p timer says, and never earlier. @p future may be NULL.
 *
 * Timers that are due together start in the order of their due times, and then of their calls. A
 * periodic one ends when a run fails or when it is cancelled, and is released once, at that end.
 * Cancelling removes a timer at once. A pool's first timer starts a thread, `<name>-timer`.
 *
 * Threads: any.
 * Ordering: each run sees the writes of the last.
 *
 * @retval SKUA_OK      The job was accepted.
 * @retval SKUA_INVALID @p timer is NULL or has a negative period or an unknown setting, or as
 *                      skua_submit_with().
 * @retval SKUA_SHUTDOWN, SKUA_NO_RESOURCES As skua_submit_with().
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_schedule(skua_pool *pool, const skua_job *job,
                                                   const skua_timer *timer, skua_future **future);

SKUA_END_

#endif
