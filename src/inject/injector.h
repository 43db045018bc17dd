/* injector.h: the jobs that wait for a worker, and the permits that they hold.
 *
 * A producer takes a permit, pushes its job and departs. A consumer takes the job and gives the
 * permit back. Waking or starting that consumer is the scheduler's business.
 *
 * A worker that is idle between tasks only *holds* its idle permit (permits.h), on a cache line of
 * its own, so that a steal touches no counter here (P16). A producer that finds the queue full
 * *collects*: it posts the held permits to the counters, and tries again.
 *
 * On its way to the counters a permit is out of sight. That is harmless in a producer, which is
 * about to take one itself. In a worker it would make the queue seem full. So a worker that takes a
 * job leaves its held permit where it is, in the place of the one that the job would give back.
 */
#pragma once

#include "inject/permits.h"
#include "inject/priorities.h"
#include "sync/reaper.h"
#include "sync/wait_queue.h"

#include <skua/config.h>

/* How much of a job's record its worker is going to touch. */
#define CLAIMED_BYTES 48

/* What the injector must know of the jobs that travel as records (see item_is_record()). */
struct record_type {
    /* A record may have been cancelled where it lay. It counts only if this agrees, once it is out
     * of the queue. */
    bool (*claim)(struct item job, bool to_run);
    struct place *(*place_of)(struct item job); /* see struct queue_client */
};

/* What is known of the idle permits that workers hold. */
#define NONE_HELD ((uintptr_t)0)
#define NEWLY_HELD ((uintptr_t)1) /* since the latest collection began */

struct injector {
    struct permits permits;
    CACHE_ALIGNED struct priorities priorities;
    bool (*claim)(struct item job, bool to_run);
    ATOMIC(bool) sealed;       /* workers take nothing more. relaxed: a late take is a lost race */
    ATOMIC(uintptr_t) holding; /* NONE_HELD, NEWLY_HELD, or the token of the latest collection */
    struct wait_queue producers; /* that wait for a permit */
    ATOMIC(uint64_t) doubters;   /* parkers that saw a permit taken, but no job */

    /* See backpressure.h */
    CACHE_ALIGNED ATOMIC(bool) is_watched;
    struct {
        ATOMIC(int64_t) began;
        ATOMIC(int64_t) length; /* relaxed: a hint */
        ATOMIC(uint64_t) granted;
    } last_nap;
    ATOMIC(uint64_t) nappers;
};

/* Set up a zeroed injector. With timing in the config, a consumer finds in its cursor when the job
 * that it has taken was queued. False if memory has run out. */
bool injector_init(struct injector *injector, const skua_config *config, struct reaper *reaper,
                   struct record_type records);

/* Refuse new jobs. */
void injector_close(struct injector *injector);

/* Keep consumers from the jobs that are waiting, which the caller must then evict. */
static inline void injector_seal(struct injector *injector)
{
    STORE(injector->sealed, true, RELAXED);
}

/* Waits for producers that have yet to depart. */
void injector_destroy(struct injector *injector);

/* --- Questions --- */

static inline bool injector_is_sealed(struct injector *injector)
{
    return LOAD(injector->sealed, RELAXED);
}

static inline bool injector_is_closed(struct injector *injector)
{
    return permits_are_closed(&injector->permits);
}

/* How many jobs hold a permit, also if they are not in the queue yet. Never too low. */
static inline uint64_t injector_waiting(struct injector *injector)
{
    return permits_waiting(&injector->permits);
}

/* Whether a consumer would find a job. May be wrongly true, never wrongly false. */
static inline bool injector_has_jobs(struct injector *injector)
{
    return priorities_have_items(&injector->priorities);
}

static inline size_t injector_capacity(const struct injector *injector)
{
    return injector->priorities.capacity;
}

/* The most jobs that have waited. */
uint64_t injector_peak(struct injector *injector);

/* Changes whenever a permit is taken. `parker`, which may be NULL, is woken when one comes back
 * that was for no job. */
uint64_t injector_epoch(struct injector *injector, struct parker *parker);

/* --- Producers --- */

struct offer {
    enum permit_kind kind;
    skua_priority priority;
    size_t reserved; /* permits that it must leave for others, under PERMIT_ANY */
};

/* Take permits for up to `*count` jobs, which is 1 unless the kind is PERMIT_ANY: SKUA_OK,
 * SKUA_FULL or SKUA_SHUTDOWN. After SKUA_OK, `*count` says how many, and the caller must call
 * injector_depart(). */
skua_status injector_take_permits(struct injector *injector, const struct offer *offer,
                                  size_t *count);

/* Whether an offer that ended so may have looked like a waiting job, with none to follow it. */
static inline bool injector_gave_permit_back(struct injector *injector, skua_status status)
{
    return status == SKUA_NO_RESOURCES ||
           (status == SKUA_SHUTDOWN && permits_have_overshot(&injector->permits));
}

/* Make sure that there is a queue for `priority`. False if memory has run out. */
bool injector_provide(struct injector *injector, skua_priority priority);

/* Returns how many of the jobs were queued before memory ran out. */
size_t injector_push(struct injector *injector, const struct item *jobs, size_t count,
                     const struct offer *offer);

/* The last touch of a producer that took `count` permits. Those that it has not used go back. */
void injector_depart(struct injector *injector, const struct offer *offer, size_t count,
                     size_t pushed);

/* Those that wait for a permit. The first is woken when there may be one. */
static inline struct wait_queue *injector_producers(struct injector *injector)
{
    return &injector->producers;
}

/* Make the first of them try again. What has changed must have been stored with seq_cst. */
static inline void injector_wake_producers(struct injector *injector)
{
    wait_queue_notify(&injector->producers);
}

/* May be wrongly true. seq_cst, here and below: pairs with injector_hold_idle_permit(). */
static inline bool injector_permits_may_be_held(struct injector *injector)
{
    return LOAD(injector->holding, SEQ_CST) != NONE_HELD;
}

/* Between these two, the caller must post what each consumer holds. No other thread may be using
 * `token`. Until the end, other producers collect for themselves, and so wait for nobody (P3). */
static inline void injector_begin_collection(struct injector *injector, const void *token)
{
    STORE(injector->holding, (uintptr_t)token, SEQ_CST);
}

static inline void injector_end_collection(struct injector *injector, const void *token)
{
    uintptr_t undisturbed = (uintptr_t)token;
    CAS(injector->holding, undisturbed, NONE_HELD, SEQ_CST);
}

/* Whether a producer might be told anything but SKUA_FULL. */
static inline bool injector_would_answer(struct injector *injector)
{
    return injector_permits_may_be_held(injector) || permits_would_answer(&injector->permits);
}

/* --- Consumers --- */

/* A worker, as the injector knows it. Ready when zeroed. */
struct consumer {
    ATOMIC(bool) has_job; /* set by a take, and cleared by the worker */
    ATOMIC(bool) holds_permit;
    bool has_idle_permit; /* held or posted. The worker's own */
    struct take_cursor cursor;
};

bool injector_take(struct injector *injector, struct consumer *consumer, struct item *job);

/* Add a permit for the job that an idle consumer will take, unless it has one out. */
void injector_add_idle_permit(struct injector *injector, struct consumer *consumer);

/* The same for one whose job is ending, unless the next is waiting. Whoever sees that end may
 * submit at once, and must find the worker free. */
void injector_add_idle_permit_early(struct injector *injector, struct consumer *consumer);

/* Hold one, unless it has one out. If it still holds an earlier one, the new one is posted. */
void injector_hold_idle_permit(struct injector *injector, struct consumer *consumer);

/* Post the one that it holds, if any. For a producer, or for a consumer that is leaving. */
void injector_post_held_permit(struct injector *injector, struct consumer *consumer);

/* Take it back. False if a job has come in that needs it. */
bool injector_recall_idle_permit(struct injector *injector, struct consumer *consumer);

/* Take it back in any case, from a worker that could not be started. */
void injector_revoke_idle_permit(struct injector *injector, struct consumer *consumer);

/* --- Taking jobs out so that no worker runs them --- */

/* The oldest waiting job of `priority`. */
bool injector_evict(struct injector *injector, skua_priority priority, struct item *job);

/* Give back the permit of a job that the caller has claimed where it lies. False if somebody has
 * taken its entry out, and so will fail to claim it. */
bool injector_erase(struct injector *injector, skua_priority priority, const struct place *place);

/* Take out the job that queue_erase_first() finds, and claim it to be run if it is a record. */
bool injector_extract(struct injector *injector, skua_priority priority, struct item *job,
                      struct erase_cursor *cursor);
