/** @file skua/completions.h
 * Completion queues: futures in the order in which they settle, for a thread or an event loop.
 */
#ifndef SKUA_COMPLETIONS_H
#define SKUA_COMPLETIONS_H

#include <skua/base.h>

SKUA_BEGIN_

/** It belongs to no pool. In a forked child, an inherited one gives SKUA_SHUTDOWN and is empty. */
typedef struct skua_completions skua_completions;

/**
 * Create an empty queue, and store it in @p queue, or NULL on failure.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The queue is ready.
 * @retval SKUA_INVALID      @p queue is NULL.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_completions_create(skua_completions **queue);

/**
 * Have @p future and @p tag put into @p queue as soon as the future has settled, in any way.
 *
 * The queue gets a handle of its own. The caller must still release its one, and may do so at once.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           It has arrived or will arrive, once.
 * @retval SKUA_INVALID      @p queue or @p future is NULL.
 * @retval SKUA_SHUTDOWN     The job belongs to the parent of this forked process.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_completions_add(skua_completions *queue,
                                                          skua_future *future, void *tag);

/**
 * Take the future that arrived first, waiting up to @p timeout_ns for one. Zero or less polls.
 *
 * Threads that wait are served in order. Inside a pool, this waits as skua_wait_any() does.
 *
 * Threads: any, any number at once.
 * Ordering: the writes of the job, and those made before skua_completions_add(), are visible.
 *
 * @param future Receives a handle, which the caller must release, or NULL if there is none. If
 *               @p future is NULL the handle is released here, and a failure is not read.
 * @param tag    If not NULL, receives its tag, or NULL if there is none.
 *
 * @retval SKUA_OK      One was taken; skua_future_get() tells how it ended.
 * @retval SKUA_TIMEOUT @p timeout_ns ended first.
 * @retval SKUA_STOPPED The caller was asked to stop. A poll gives SKUA_TIMEOUT instead.
 * @retval SKUA_INVALID @p queue is NULL.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_completions_take(skua_completions *queue,
                                                           int64_t timeout_ns, skua_future **future,
                                                           void **tag);

/**
 * How many futures have been added to @p queue and not taken, settled or not. 0 if it is NULL.
 *
 * Threads: any.
 */
SKUA_API size_t skua_completions_count(skua_completions *queue);

/**
 * Store in @p fd a descriptor that is readable while a future can be taken, or -1 on failure.
 *
 * Give it to poll, epoll, libuv or GLib, and when it is readable, take with a time-out of 0 until
 * SKUA_TIMEOUT. Do not read, write or close it. Only the first arrival in an empty queue and the
 * take that empties it make a system call. Every call gives the same descriptor, which is closed on
 * exec and by skua_completions_destroy().
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The descriptor is ready.
 * @retval SKUA_INVALID      @p queue or @p fd is NULL.
 * @retval SKUA_NO_RESOURCES No descriptor could be opened; errno tells why.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_completions_fd(skua_completions *queue, int *fd);

/**
 * Give up @p queue and its handles. This neither cancels nor waits, and does nothing if it is NULL.
 *
 * Threads: any, once, after every other call on @p queue has returned.
 */
SKUA_API void skua_completions_destroy(skua_completions *queue);

SKUA_END_

#endif
