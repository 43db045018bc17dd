/** @file skua/stop.h
 * Stop requests: how running work learns that its result is no longer wanted.
 */
#ifndef SKUA_STOP_H
#define SKUA_STOP_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Whether a job, loop, group, graph or stream that the caller works for has been asked to stop.
 *
 * A request is never withdrawn, and reaches every task, loop and group inside. Nothing is
 * interrupted: long work should ask now and then, and return early.
 *
 * Threads: any. False outside all of those.
 */
SKUA_API bool skua_stop_requested(void);

/**
 * Sleep for @p duration_ns, or until the caller is asked to stop.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      The time has passed.
 * @retval SKUA_STOPPED skua_stop_requested() is true.
 */
SKUA_API skua_status skua_sleep(int64_t duration_ns);

SKUA_END_

#endif
