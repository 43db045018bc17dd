/* future.h: the record of a job that has a future or a release callback, and its states.
 *
 * Other jobs travel through the queue as they are. This kind travels as future_marker and its
 * record. One word holds its state, who still refers to it, and its listeners.
 *
 * F1  A waiting job is claimed once, by compare-and-swap: by whoever takes its entry out of the
 *     queue, or by whoever cancels it or runs it where it lies. The claimer gives its room back,
 *     and settles it.
 * F2  Until that room is given back the pool cannot end, so a claimer may touch the executor.
 * F3  The record is freed by whoever leaves it settled, with neither a handle nor an entry.
 *     Settling is the claimer's last touch.
 */
#ifndef SKUA_EXECUTOR_FUTURE_H
#define SKUA_EXECUTOR_FUTURE_H

#include "deque/queue.h"
#include "sched/stop.h"

#include <skua/future.h>

struct executor;
struct failures;
struct watcher;

struct skua_future {
    /* All that a worker touches comes first. */
    ATOMIC(uint64_t) word;
    skua_job job;
    int code;
    bool is_booked; /* see agenda.h */
    bool is_periodic;

    ATOMIC(unsigned) handles; /* the user's, and one for each watcher */
    unsigned process_generation;
    struct stop stop;
    ATOMIC(struct watcher *) watchers;
    struct executor *executor;
    int64_t spin_ns;
    /* With this the record fits malloc's fast bins, on which batches of them depend. */
    union {
        struct place place;        /* while it waits */
        struct failures *failures; /* once it has failed */
    };
};

/* Never called. */
int future_marker(void *future);

static inline skua_future *future_of(struct item item)
{
    return item.fn == future_marker ? (skua_future *)item.arg : NULL;
}

/* A record at the start of `size` bytes, claimed by its creator, or NULL. Until it is shared,
 * free() undoes this. */
skua_future *future_create(const skua_job *job, size_t size, bool with_handle);

/* One more handle, for a caller that has one. */
skua_future *future_retain(skua_future *future);

/* A future that is dropped, and that any number of callers may hold and release. */
skua_future *future_dropped(void);

/* Before it is shared: make it a waiting job with an entry in the queue, or a claimed one. */
void future_prepare(skua_future *future, bool queued);

/* Claim the job whose entry the caller has taken out of the queue, to run it or not. */
bool future_claim_entry(struct item item, bool to_run);

/* Claim a waiting job where it lies; to run it, only if it is due.
 * If the caller then erases the entry, it must say so. */
bool future_claim(skua_future *future, bool to_run);
void future_entry_erased(skua_future *future);

/* Give up the claim on a booked job, which is not due. A seq_cst operation, as is the next. */
void future_unclaim(skua_future *future);

/* Give it an entry, which it is about to get in the queue, or take that back. */
void future_set_due(skua_future *future, bool due);

/* Whether a waiter could claim it to run it. */
bool future_is_runnable(skua_future *future);

/* Make the settler look for watchers. False if it is too late. */
bool future_expect_watcher(skua_future *future);

void future_settle(skua_future *future, skua_job_state outcome, int code);

/* Whether it is pending in the parent of this forked process, and so will never settle here. */
bool future_is_orphaned(skua_future *future);

/* Whether it has settled, having asked to be woken when it does (listen.h). */
bool future_has_settled(skua_future *future, struct listener *listener);

/* What a get reports of a settled future. A failure counts as read afterwards. */
skua_status future_read(skua_future *future, int *code);

#endif
