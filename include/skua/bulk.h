/** @file skua/bulk.h
 * Submitting many jobs and waiting for them in one call.
 *
 * To queue an array of jobs without waiting for them, use skua_submit_all().
 *
 * Unless a bulk call returns SKUA_INVALID, it takes all its jobs: when it returns, each has run or
 * been cancelled, each release callback has run once, and none is still running. So it can return
 * later than its time-out, by as long as its running jobs take to heed their stop request.
 *
 * A job that the caller runs itself, under SKUA_CALLER_RUNS or inside the pool, is asked to stop at
 * the time-out and when the caller is.
 *
 * With SKUA_FOREVER it waits for room as long as it takes, under SKUA_ABORT and SKUA_BLOCK alike.
 */
#ifndef SKUA_BULK_H
#define SKUA_BULK_H

#include <skua/base.h>

SKUA_BEGIN_

/** How one job ended: what skua_future_get() would report. */
typedef struct skua_outcome {
    skua_status status;
    int code;
} skua_outcome;

/**
 * Run @p count jobs and wait for them all. A failure does not disturb the others.
 *
 * Any status but SKUA_OK means that the jobs which were left have been cancelled. With a time-out
 * of zero or less that is all of them, and none is submitted.
 *
 * Threads: any.
 *
 * @param outcomes Receives one outcome for each job. If it is NULL, failures count as unread.
 *
 * @retval SKUA_OK      Every job has ended, well or not.
 * @retval SKUA_TIMEOUT @p timeout_ns ended first.
 * @retval SKUA_STOPPED The caller was asked to stop.
 * @retval SKUA_INVALID @p jobs is NULL, or one of them is invalid. Nothing has happened.
 * @retval SKUA_FULL, SKUA_SHUTDOWN, SKUA_NO_RESOURCES A job was refused.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_invoke_all(skua_pool *pool, const skua_job *jobs,
                                                     size_t count, int64_t timeout_ns,
                                                     skua_outcome *outcomes);

/**
 * Run up to @p count jobs until one succeeds, and cancel the others.
 *
 * With a time-out of zero or less it submits them, and looks once for a success.
 *
 * Threads: any.
 *
 * @param index If not NULL, receives the position of the job that the status is about.
 * @param code  If not NULL, receives its failure code, or 0.
 *
 * @retval SKUA_OK     That job was the first to succeed.
 * @retval SKUA_FAILED, SKUA_CANCELLED, SKUA_DROPPED None succeeded, and that job ended last.
 * @retval SKUA_INVALID As skua_invoke_all(), or @p count is 0.
 * @retval SKUA_TIMEOUT, SKUA_STOPPED, SKUA_FULL, SKUA_SHUTDOWN, SKUA_NO_RESOURCES As
 *         skua_invoke_all(), before any job had succeeded.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_invoke_any(skua_pool *pool, const skua_job *jobs,
                                                     size_t count, int64_t timeout_ns,
                                                     size_t *index, int *code);

SKUA_END_

#endif
