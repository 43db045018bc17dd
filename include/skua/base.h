/** @file skua/base.h
 * Status codes and the constants that every other header uses.
 *
 * skua(7) states the conventions that every call follows. Names that end in an underscore are
 * private, in every header.
 */
#ifndef SKUA_BASE_H
#define SKUA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SKUA_BEGIN_ extern "C" {
#define SKUA_END_ }
#else
#define SKUA_BEGIN_
#define SKUA_END_
#endif

#define SKUA_API __attribute__((visibility("default")))
#define SKUA_MUST_CHECK __attribute__((warn_unused_result))
#define SKUA_PRINTF_(text, first) __attribute__((__format__(__printf__, text, first)))

/** A time-out that never ends. Time-outs are nanoseconds on the monotonic clock. */
#define SKUA_FOREVER INT64_MAX

/** Leaves a setting to Skua: a count of threads, a capacity, stack size, window, grain or block. */
#define SKUA_AUTO (SIZE_MAX - 1)

/** A queue capacity with no limit. */
#define SKUA_UNBOUNDED SIZE_MAX

SKUA_BEGIN_

/** A set of worker threads and a queue of jobs. */
typedef struct skua_pool skua_pool;

/** The handle of a submitted job. */
typedef struct skua_future skua_future;

/** Waiting jobs start by priority, and within one in arrival order. A priority that has jobs
 * waiting gets at least one start in 64. All share the queue's capacity. */
typedef enum skua_priority {
    SKUA_LOW = -1,
    SKUA_NORMAL = 0,
    SKUA_HIGH,
    SKUA_URGENT
} skua_priority;

/** A job whose argument the pool should own. Start from zero. */
typedef struct skua_job {
    /** Returns 0, or a failure code of its own. */
    int (*fn)(void *arg);
    void *arg;
    /** If not NULL, called once when the job has ended in any way, before its future settles. */
    void (*release)(void *arg);
    skua_priority priority;
    uint32_t reserved_[5];
} skua_job;

/** How a call ended. */
typedef enum skua_status {
    SKUA_OK = 0,       /**< Success. */
    SKUA_FULL,         /**< The pool has no room for the job. */
    SKUA_SHUTDOWN,     /**< The pool no longer accepts jobs. */
    SKUA_TIMEOUT,      /**< The time-out ended first. */
    SKUA_CANCELLED,    /**< The work was cancelled before it started. */
    SKUA_DROPPED,      /**< A policy dropped the job, or a promise was abandoned. */
    SKUA_FAILED,       /**< The work returned a failure code, or a write failed. */
    SKUA_STOPPED,      /**< The caller's own stop request ended the wait. */
    SKUA_INVALID,      /**< An argument or a config field is invalid. */
    SKUA_NO_RESOURCES, /**< Memory or a thread could not be had. */
    SKUA_DEADLOCK      /**< The call would wait for its own caller. */
} skua_status;

/**
 * Describe @p status in a few words.
 *
 * Threads: any. The text is static, and never NULL.
 */
SKUA_API const char *skua_strerror(skua_status status);

SKUA_END_

#endif
