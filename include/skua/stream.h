/** @file skua/stream.h
 * Streams: items are mapped in parallel, or pass through a pipeline of stages, and are delivered in
 * the order of their pushes.
 *
 * One thread creates the stream, pushes, flushes and destroys it, and every delivery happens on
 * that thread, inside those calls. Idle workers go on with every stage while it is away, in a
 * read for instance; flush first if results must not wait for the next input.
 *
 * A stream ends at its first failure in input order, at its deadline, or when it is cancelled. The
 * items before a failed one still pass every stage and are delivered, and no later one is
 * delivered. Once those deliveries are done, or at once for the other ends, running calls see
 * skua_stop_requested(), and those that have not started are skipped.
 *
 * A map is a parallel stage, and what is said of maps holds for the calls of every stage.
 */
#ifndef SKUA_STREAM_H
#define SKUA_STREAM_H

#include <skua/base.h>

SKUA_BEGIN_

/** A window of items between their push and their delivery. */
typedef struct skua_stream skua_stream;

/** How the calls of one stage may overlap. Those of different stages always may. */
typedef enum skua_stage_mode {
    /** Any number at once. */
    SKUA_PARALLEL = 0,
    /** One at a time, in the order of the pushes. Each sees the writes of those before it. It is
     * given no item after one that has failed in this stage or an earlier one. */
    SKUA_SERIAL_IN_ORDER,
    /** One at a time, as the items come, so that a slow one is not waited for. Each sees the writes
     * of those before it. */
    SKUA_SERIAL_ANY_ORDER
} skua_stage_mode;

/** One step of a pipeline. Start from zero. */
typedef struct skua_stage {
    /** Work on an item in place, on any thread, once the stage before has done so. Returns 0, or a
     * failure code. Quick items move on in batches, so a call must not wait for another, of any
     * stage. Required. */
    int (*fn)(void *item, void *scratch, void *arg);
    /** Passed to `fn`. Default: NULL, for the config's `arg`. */
    void *arg;
    /** A timeline shows each batch under this name, which must last until the stream is destroyed.
     * Default: NULL, to show none. */
    const char *name;
    /** Default: SKUA_PARALLEL. */
    skua_stage_mode mode;
    uint32_t reserved_[9];
} skua_stage;

/** What a stream does. Start from SKUA_STREAM_CONFIG_INIT and set the fields that you need. */
typedef struct skua_stream_config {
    size_t size_;

    /** Work on an item in place, on any thread. Returns 0, or a failure code. Maps may run one
     * after another, so they must not wait for each other. Required, unless there are
     * `stages`. */
    int (*map)(void *item, void *scratch, void *arg);
    /** Receive a mapped item. Returns 0, or a failure code. Required, unless there are `stages`. */
    int (*deliver)(void *item, void *arg);
    /** Called once for each accepted item, on the creator's thread, after its delivery or instead
     * of it. Default: NULL. */
    void (*release)(void *item, void *arg);
    /** Passed to every callback. */
    void *arg;

    /** A push copies this many bytes, and the callbacks are given the copy, aligned for any
     * standard type. Default: 0, to pass them the pushed pointer itself. */
    size_t item_size;
    /** At most this many items are pushed and not yet released, mapped ones included. Items of a
     * microsecond need the default, and large ones only a few for each thread. Default: 256 for
     * each thread. */
    size_t window;
    /** At most this many threads map at once, the creator among them. Default: as many as the
     * pool runs, with spares that stand in for maps that are in skua_blocking(). */
    size_t max_participants;

    /** `scratch` has this many bytes, zeroed at first and kept from map to map. No two maps that
     * run at the same time have the same one. There are no more than `max_participants`, and
     * each but the creator's is allocated when a thread comes that needs it. Default: 0. */
    size_t scratch_size;
    /** Called by skua_stream_destroy() for each scratch that a map was given. Default: NULL. */
    void (*release_scratch)(void *scratch, void *arg);

    /** The deadline, counted from creation. From then on, running maps see
     * skua_stop_requested(). Default: SKUA_FOREVER. */
    int64_t timeout_ns;

    /** In place of `map`: the stages that each item passes through, in turn. A thread has one
     * scratch for all of them. Default: NULL. */
    const skua_stage *stages;
    /** How many there are, up to 256. Default: 0. */
    size_t stage_count;
    uint32_t reserved_[22];
} skua_stream_config;

/** The default config. */
#define SKUA_STREAM_CONFIG_INIT                                                       \
    {                                                                                 \
        sizeof(skua_stream_config), NULL, NULL, NULL, NULL, 0, SKUA_AUTO, 0, 0, NULL, \
            SKUA_FOREVER, NULL, 0, {0},                                               \
    }

/**
 * Create a stream whose maps run in @p pool, and store it in @p stream, or NULL on failure.
 *
 * Its items take no room in the pool's queue, and are never refused by its policy. The caller
 * counts as running in the pool until it destroys the stream, which it must do before the task,
 * body or job that it is in returns, or its thread ends. @p config and its `stages` are copied.
 *
 * Threads: any, including workers of @p pool.
 *
 * @retval SKUA_OK           The stream is ready.
 * @retval SKUA_INVALID      @p stream, @p config or a required callback is NULL, there are both
 *                           `map` and `stages`, `stage_count` or a `mode` is out of range, `window`
 *                           is 0, it or a size is above 2^30, or @p config did not start from
 *                           SKUA_STREAM_CONFIG_INIT.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_stream_create(skua_stream **stream, skua_pool *pool,
                                                        const skua_stream_config *config);

/**
 * Deliver the items that are ready, and add @p item. While the window is full, help to map.
 *
 * Unless the status is SKUA_OK, @p item is still the caller's. If the stream has ended,
 * skua_stream_flush() releases the other items and gives the failure code.
 *
 * Threads: the stream's creator, and not from its callbacks.
 * Ordering: the caller's earlier writes are visible to the first stage, each stage's to the next,
 * and the last one's to the delivery.
 *
 * @retval SKUA_OK        The item was accepted.
 * @retval SKUA_FAILED    A map, a stage or a delivery has returned a failure code.
 * @retval SKUA_TIMEOUT   The deadline has passed.
 * @retval SKUA_CANCELLED skua_stream_cancel() was called.
 * @retval SKUA_STOPPED   The creator was asked to stop, which has ended the stream.
 * @retval SKUA_SHUTDOWN  The stream belongs to the parent of this forked process.
 * @retval SKUA_INVALID   @p stream is NULL or another thread's, or @p item is NULL and must be
 *                        copied.
 * @retval SKUA_DEADLOCK  The caller is inside a callback of this stream.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_stream_push(skua_stream *stream, void *item);

/**
 * Help until every item has been released. After SKUA_OK all were delivered, and more may follow.
 *
 * Threads, ordering and statuses: as skua_stream_push().
 *
 * @param code If not NULL, receives the failure code, or 0.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_stream_flush(skua_stream *stream, int *code);

/**
 * End @p stream, unless it is NULL or has ended. This does not wait.
 *
 * Threads: any, until the stream is destroyed.
 */
SKUA_API void skua_stream_cancel(skua_stream *stream);

/**
 * Flush @p stream and free it. Does nothing if it is NULL.
 *
 * What it has accepted is still delivered, unless it has ended: to discard that, cancel it first.
 * A failure that no push or flush has reported goes to the pool's `on_failure` hook, as a job that
 * has the config's `arg` and no function.
 *
 * Threads: as skua_stream_push().
 */
SKUA_API void skua_stream_destroy(skua_stream *stream);

SKUA_END_

#endif
