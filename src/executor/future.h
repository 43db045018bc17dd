/* future.h: the record of a job that has a future or a release callback, and its states.
 *
 * Other jobs travel through the queue as they are. This kind travels as its record (see
 * item_is_record()). One word holds its state, who still refers to it, and its parkers.
 *
 * F1  A waiting job is claimed once, by compare-and-swap: by whoever takes its entry out of the
 *     queue, or by whoever cancels it or runs it where it lies. The claimer gives its permit back,
 *     and settles it.
 * F2  Until that permit is given back the pool cannot end, so a claimer may touch the executor.
 * F3  The record is freed by whoever leaves it settled, with neither a handle nor an entry.
 *     Settling is the claimer's last touch.
 * F4  A failure is reported, and a result destroyed, when the record in which it arose is freed.
 *     A proxy has a handle of that record, and so neither repeats nor loses them.
 *
 * A promise and a composite have such a record too, but no job and no pool.
 */
#pragma once

#include "inject/queue.h"
#include "sync/parking_lot.h"
#include "sync/stop.h"

#include <skua/future.h>

struct executor;
struct continuation;

enum job_kind {
    JOB_SUBMITTED,
    JOB_FOLLOW_UP, /* these three are deferred: see timers.h */
    JOB_TIMER,
    JOB_PERIODIC,
    JOB_PROMISE,
    JOB_WHEN_ALL, /* these two are proxies: see composite.h */
    JOB_WHEN_ANY
};

#define FUTURE_MOST_COUNTED 15

/* It just fits malloc's fast bins, on which batches of them depend. */
struct skua_future {
    /* All that a worker touches comes first. */
    ATOMIC(uint64_t) word;
    struct {
        int (*fn)(void *arg);
        void *arg;
        void (*release)(void *arg);
        skua_priority priority;
    } job; /* a skua_job without its reserved_, for which there is no space. A result and its
              destructor take the places of `arg` and `release`. */
    int code;
    uint8_t kind;
    /* Its claimer's. Both stop at FUTURE_MOST_COUNTED. */
    unsigned char waiters_above : 4;  /* that it runs for, each in the next one's job */
    unsigned char brief_children : 4; /* that it has waited for in a row */
    uint16_t spin_us;

    ATOMIC(unsigned) handles; /* the user's, and one for each continuation */
    unsigned process_generation;
    struct stop stop; /* directly inside its pool's */
    ATOMIC(struct continuation *) continuations;
    ATOMIC(skua_future *) dependency; /* see dependency.h */
    /* The number of the run that submitted it (job.c); once it has failed, its struct failures.
     * relaxed: settling publishes the second, and either one fails the comparison. */
    ATOMIC(void *) parent_or_failures;
    struct place place;
};

/* A future that ends as another does. */
struct proxy {
    skua_future future; /* first, so that freeing it frees all */
    /* Once it has settled: a handle of that other, which is no proxy; or NULL. */
    skua_future *source;
    void (*abandon)(skua_future *future); /* called just before its last handle goes */
};

static inline skua_future *future_of(struct item item)
{
    return item_is_record(item) ? (skua_future *)item.arg : NULL;
}

static inline struct item future_item(skua_future *future)
{
    return (struct item){invert_fn(future->job.fn), future};
}

#define FUTURE_JOB(f) \
    ((skua_job){(f)->job.fn, (f)->job.arg, (f)->job.release, (f)->job.priority, {0}})

static inline bool future_is_deferred(const skua_future *future)
{
    return future->kind >= JOB_FOLLOW_UP && future->kind <= JOB_PERIODIC;
}

static inline bool future_has_job(const skua_future *future)
{
    return future->kind < JOB_PROMISE;
}

static inline bool future_is_proxy(const skua_future *future)
{
    return future->kind >= JOB_WHEN_ALL;
}

/* How long to spin for it. */
static inline int64_t future_spin_ns(const skua_future *future)
{
    return future->spin_us == UINT16_MAX ? SKUA_FOREVER : future->spin_us * INT64_C(1000);
}

/* A record at the start of `size` bytes, claimed by its creator, or NULL. Until it is shared,
 * free() undoes this. */
skua_future *future_create(const skua_job *job, size_t size, bool with_handle);

/* Before it is shared: a handle, whether or not it was created with one. */
skua_future *future_add_handle(skua_future *future);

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

/* Give up the claim on a deferred job, which is not due. A seq_cst operation, as is the next. */
void future_unclaim(skua_future *future);

/* Give it an entry, which it is about to get in the queue, or take that back. */
void future_set_due(skua_future *future, bool due);

/* A seq_cst look. It stays true from the claim that settles it. */
bool future_is_claimed(skua_future *future);

/* Whether a waiter could claim it to run it. */
bool future_is_runnable(skua_future *future);

/* Whether the queue, or a thread that has just taken it out, still refers to it. */
bool future_has_entry(skua_future *future);

/* Have `parker`, unless it is NULL, woken when it settles, comes due or gains a dependency. */
void future_follow(skua_future *future, struct parker *parker);
void future_wake_followers(skua_future *future);

/* future_follow(), except that its settling wakes nobody. */
void future_follow_progress(skua_future *future, struct parker *parker);

/* A wait of this running job has been listed (blocked.h). Its followers are woken. */
void future_note_blocked(skua_future *future);

/* Whether that has ever been so, and it has not settled. */
bool future_may_be_blocked(skua_future *future);

/* This running job waits for a promise, and its dependency does not show that. Its followers are
 * woken. */
void future_note_promise(skua_future *future);

/* Whether it is a promise, or that has ever been so. */
bool future_may_need_promise(skua_future *future);

/* Make the settler look for continuations. False if it is too late. */
bool future_expect_continuation(skua_future *future);

/* The settler's last touch, if it was made to. */
void future_continuations_taken(skua_future *future);

/* True if the caller must then call continuations_run_all(). */
bool future_settle(skua_future *future, skua_job_state outcome, int code);

/* Whether it is pending in the parent of this forked process, and so will never settle here. */
bool future_is_orphaned(skua_future *future);

/* Whether it has settled, having asked to be woken when it does (parking_lot.h). */
bool future_has_settled(skua_future *future, struct parker *parker);

/* The record in which the outcome of a settled future arose, or NULL if that is a proxy's own. */
skua_future *future_source(skua_future *future);

/* For its claimer, which must do this if it is going to fail. */
void future_set_source(struct proxy *proxy, skua_future *source);

/* For its claimer, which must have a copy of the job. An earlier result is destroyed. */
void future_set_result(skua_future *future, void *result, void (*destroy)(void *result));

/* For its claimer, unless it is going to be done: destroy any result, and put `job` back. */
void future_discard_result(skua_future *future, const skua_job *job);

/* `destroy` may be NULL. */
void result_destroy(void *result, void (*destroy)(void *result));

/* What a get reports of a settled future. A failure counts as read afterwards. */
skua_status future_read(skua_future *future, int *code);
