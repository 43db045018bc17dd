/** @file skua/trace.h
 * A timeline of every pool in the process, as Chrome trace JSON, which Perfetto opens.
 *
 * Setting `SKUA_TRACE=file` in the environment starts one when a process first creates a pool or
 * calls skua_span_begin(). If another process of the same run has taken that name, it writes
 * `file.PID` instead. A forked child starts with no timeline, and may record its own.
 */
#ifndef SKUA_TRACE_H
#define SKUA_TRACE_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Create or replace the file at @p path, and start recording.
 *
 * Each thread keeps up to @p events_per_thread events (SKUA_AUTO: 65,536) of 48 bytes, and their
 * names, until they are written, and counts those that it has to drop. They are written, leaving
 * the file whole, when a pool is destroyed, on skua_trace_flush() and skua_trace_stop(), and at
 * exit.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           Recording has begun.
 * @retval SKUA_INVALID      @p path is NULL, @p events_per_thread is not from 1 to 2^24, or a
 *                           timeline is being recorded already.
 * @retval SKUA_FAILED       The file cannot be written, or cannot seek. `errno` says why: it is
 *                           `EBUSY` if another process is recording there.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_trace_start(const char *path, size_t events_per_thread);

/**
 * Write the events that have ended so far, which makes room for more.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      The file is whole.
 * @retval SKUA_INVALID No timeline is being recorded.
 * @retval SKUA_FAILED  This write or an earlier one failed. `errno` says why.
 */
SKUA_API skua_status skua_trace_flush(void);

/** skua_trace_flush(), which also stops recording, closes the file and frees the buffers. */
SKUA_API skua_status skua_trace_stop(void);

/**
 * Begin a span of the program's own, in or outside a pool. While no timeline is being recorded,
 * this and the next two calls return at once. All three leave `errno` as it is.
 *
 * Threads: any. Not async-signal-safe.
 *
 * @return What to pass to skua_span_end(). It holds nothing, so a span need not be ended. It is 0
 *         while no timeline is being recorded.
 */
SKUA_API SKUA_MUST_CHECK int64_t skua_span_begin(void);

/**
 * Record a span from @p began until now, in this thread's row. Its name is what printf() would
 * print, cut to 255 bytes. Viewers expect a thread's spans to nest, so end it in the job or task
 * that began it.
 *
 * Threads: any. Not async-signal-safe.
 */
SKUA_API SKUA_PRINTF_(2, 3) void skua_span_end(int64_t began, const char *format, ...);

/**
 * Name the job or task that this thread is running, as skua_span_end() names a span. The last name
 * holds.
 *
 * It names the innermost span that Skua has begun on this thread, if there is one. A loop's body
 * has no span of its own, and nor has a fork/join task unless it was stolen.
 *
 * Threads: any. Not async-signal-safe.
 */
SKUA_API SKUA_PRINTF_(1, 2) void skua_trace_name(const char *format, ...);

SKUA_END_

#endif
