#include "executor/future.h"

#include "executor/failures.h"
#include "os/cache.h"
#include "os/guard.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/thread.h"

#include <skua/compose.h>
#include <stdlib.h>

enum {
    STATE = 7,     /* a skua_job_state */
    CLAIMED = 8,   /* while still SKUA_JOB_WAITING: on its way to being cancelled or dropped */
    HANDLE = 16,   /* there is one left */
    ENTRY = 32,    /* the queue, or whoever has just taken it out, refers to it; or a
                      composite's inputs do */
    WAS_READ = 64, /* a get has reported its failure */
    HAS_CONTINUATIONS = 128, /* the settler has yet to take the list of continuations */
    NOT_DUE = 256,
    FOLLOWED = 512, /* see future_follow() */
    WAS_BLOCKED = 1024,
    HAS_RESULT = 2048,
    HAS_SOURCE = 4096, /* see struct proxy */
    MET_PROMISE = 8192
};

static bool is_settled(uint64_t word)
{
    return (word & STATE) >= SKUA_JOB_DONE;
}

static bool is_unused(uint64_t word)
{
    return is_settled(word) && !(word & (HANDLE | ENTRY | HAS_CONTINUATIONS));
}

static uint64_t claimed(bool to_run)
{
    return CLAIMED | (to_run ? SKUA_JOB_RUNNING : SKUA_JOB_WAITING);
}

skua_future *future_create(const skua_job *job, size_t size, bool with_handle)
{
    skua_future *future = (skua_future *)malloc(size);
    if (!future)
        return NULL;
    /* relaxed, here and in future_prepare(): whoever shares the record publishes it. */
    STORE(future->word, claimed(true) | (with_handle ? HANDLE : 0), RELAXED);
    STORE(future->stop.word, 0, RELAXED);
    future->job = (__typeof__(future->job)){job->fn, job->arg, job->release, job->priority};
    future->process_generation = process_generation;
    STORE(future->handles, 1, RELAXED);
    STORE(future->continuations, NULL, RELAXED);
    STORE(future->dependency, NULL, RELAXED);
    future->kind = JOB_SUBMITTED;
    future->waiters_above = future->brief_children = 0;
    future->place = (struct place){0};
    return future;
}

skua_future *future_add_handle(skua_future *future)
{
    return FETCH_OR(future->word, HANDLE, RELAXED) & HANDLE ? future_retain(future) : future;
}

skua_future *future_retain(skua_future *future)
{
    FETCH_ADD(future->handles, 1, RELAXED); /* relaxed: the caller's own keeps it alive */
    return future;
}

skua_future *future_dropped(void)
{
    static skua_future dropped; /* its ENTRY keeps it from being freed */
    STORE(dropped.word, CLAIMED | ENTRY | SKUA_JOB_DROPPED, RELAXED);
    return &dropped;
}

void future_prepare(skua_future *future, bool queued)
{
    uint64_t handle = LOAD(future->word, RELAXED) & HANDLE;
    STORE(future->word, handle | (queued ? (uint64_t)ENTRY : claimed(true)), RELAXED);
}

static struct proxy *proxy_of(skua_future *future)
{
    return CONTAINER_OF(future, struct proxy, future);
}

void result_destroy(void *result, void (*destroy)(void *result))
{
    if (result && destroy)
        GUARDED(destroy(result));
}

/* F4. */
static __attribute__((noinline)) void dispose_of_outcome(skua_future *future, uint64_t word)
{
    if (word & HAS_SOURCE) {
        skua_future_release(proxy_of(future)->source);
    } else if (word & HAS_RESULT) {
        result_destroy(future->job.arg, future->job.release);
    } else {
        struct failures *failures = LOAD(future->parent_or_failures, RELAXED);
        if (!(word & WAS_READ))
            failures_report(failures, &FUTURE_JOB(future), future->code);
        failures_release(failures);
    }
}

/* F3. Every change that can lead here is acq_rel at least, and pairs with the others. */
static inline void free_if_unused(skua_future *future, uint64_t word)
{
    if (!is_unused(word))
        return;
    if ((word & STATE) == SKUA_JOB_FAILED || (word & (HAS_RESULT | HAS_SOURCE)))
        dispose_of_outcome(future, word);
    /* This thread's next record is likely to lie here, and a worker has had these lines. */
    cache_claim((char *)future + CACHE_LINE);
    cache_claim((char *)(future + 1) - 1);
    free(future);
}

static void let_go(skua_future *future, uint64_t reference)
{
    /* acquire: the last one to let go need not write the word. */
    uint64_t word = LOAD(future->word, ACQUIRE) & ~reference;
    if (!is_unused(word))
        word = FETCH_AND(future->word, ~reference, ACQ_REL) & ~reference;
    free_if_unused(future, word);
}

static bool claim(skua_future *future, uint64_t word, uint64_t given_up, bool to_run)
{
    /* seq_cst: pairs with future_unclaim(), for the last claimer's writes, and so that a cancel
     * that finds the job claimed has its stop request seen before the job waits again. */
    do {
        if (word & (to_run ? CLAIMED | NOT_DUE : CLAIMED))
            return false;
    } while (!CAS(future->word, word, (word & ~given_up) | claimed(to_run), SEQ_CST));
    return true;
}

bool future_claim_entry(struct item item, bool to_run)
{
    skua_future *future = future_of(item);
    /* Guessing the word saves fetching its cache line twice. */
    if (claim(future, HANDLE | ENTRY, ENTRY, to_run))
        return true;
    let_go(future, ENTRY);
    return false;
}

bool future_claim(skua_future *future, bool to_run)
{
    return claim(future, LOAD(future->word, SEQ_CST), 0, to_run);
}

void future_unclaim(skua_future *future)
{
    uint64_t word = LOAD(future->word, RELAXED);
    while (!CAS(future->word, word, (word & ~(uint64_t)(STATE | CLAIMED)) | NOT_DUE, SEQ_CST))
        continue;
}

void future_set_due(skua_future *future, bool due)
{
    uint64_t step = due ? (uint64_t)ENTRY - NOT_DUE : (uint64_t)NOT_DUE - ENTRY;
    FETCH_ADD(future->word, step, SEQ_CST);
    future_wake_followers(future); /* one of them may be the only thread that can run it */
}

bool future_is_claimed(skua_future *future)
{
    return LOAD(future->word, SEQ_CST) & CLAIMED;
}

bool future_is_runnable(skua_future *future)
{
    /* seq_cst: pairs with future_set_due(), and with hazard_wait() for the job's pool. */
    return !(LOAD(future->word, SEQ_CST) & (CLAIMED | NOT_DUE));
}

bool future_has_entry(skua_future *future)
{
    return LOAD(future->word, RELAXED) & ENTRY; /* relaxed: the word's next change follows it */
}

void future_follow(skua_future *future, struct parker *parker)
{
    if (parker) {
        FETCH_OR(future->word, FOLLOWED, RELAXED); /* relaxed: the next change publishes it */
        parkers_register(&future->word, parker);
    }
}

/* These followers lie in the word of its stop request, which settling does not look at. */
void future_follow_progress(skua_future *future, struct parker *parker)
{
    if (parker) {
        parkers_register(&future->stop.word, parker);
        FETCH_OR(future->word, FOLLOWED, SEQ_CST); /* seq_cst: pairs with wake_followers() */
    }
}

static void wake_followers(skua_future *future, uint64_t word)
{
    if (word & FOLLOWED) {
        parkers_unpark(&future->word, word);
        /* relaxed: a follower changes `word` after it, and the caller has acquired that. */
        parkers_unpark(&future->stop.word, LOAD(future->stop.word, RELAXED));
    }
}

void future_wake_followers(skua_future *future)
{
    wake_followers(future, LOAD(future->word, SEQ_CST)); /* seq_cst: pairs with future_follow() */
}

void future_note_blocked(skua_future *future)
{
    /* seq_cst: pairs with future_follow(). */
    wake_followers(future, FETCH_OR(future->word, WAS_BLOCKED, SEQ_CST));
}

bool future_may_be_blocked(skua_future *future)
{
    uint64_t word =
        LOAD(future->word, SEQ_CST); /* seq_cst: pairs with hazard_wait() for its pool */
    return (word & WAS_BLOCKED) && !is_settled(word);
}

void future_note_promise(skua_future *future)
{
    /* seq_cst: pairs with future_follow(). Only news wakes, or a circle of waits would spin. */
    uint64_t word = FETCH_OR(future->word, MET_PROMISE, SEQ_CST);
    if (!(word & MET_PROMISE))
        wake_followers(future, word);
}

bool future_may_need_promise(skua_future *future)
{
    /* seq_cst: pairs with future_note_promise(). */
    return future->kind == JOB_PROMISE || (LOAD(future->word, SEQ_CST) & MET_PROMISE);
}

bool future_expect_continuation(skua_future *future)
{
    /* acquire: pairs with future_settle(). */
    uint64_t word = LOAD(future->word, ACQUIRE);
    while (!is_settled(word) && !(word & HAS_CONTINUATIONS) &&
           !CAS(future->word, word, word | HAS_CONTINUATIONS, ACQUIRE))
        continue;
    return !is_settled(word);
}

void future_continuations_taken(skua_future *future)
{
    let_go(future, HAS_CONTINUATIONS);
}

void future_entry_erased(skua_future *future)
{
    let_go(future, ENTRY);
}

bool future_settle(skua_future *future, skua_job_state outcome, int code)
{
    future->code = code;
    /* relaxed: only the claimer changes the state. seq_cst: pairs with future_has_settled(). */
    uint64_t step = outcome - (LOAD(future->word, RELAXED) & STATE);
    uint64_t word = FETCH_ADD(future->word, step, SEQ_CST) + step;
    parkers_unpark(&future->word, word);
    free_if_unused(future, word);
    return word & HAS_CONTINUATIONS;
}

bool future_is_orphaned(skua_future *future)
{
    return future->process_generation != process_generation && !future_has_settled(future, NULL);
}

bool future_has_settled(skua_future *future, struct parker *parker)
{
    return is_settled(parkers_register(&future->word, parker));
}

skua_future *future_source(skua_future *future)
{
    return future_is_proxy(future) ? proxy_of(future)->source : future;
}

void future_set_source(struct proxy *proxy, skua_future *source)
{
    proxy->source = future_retain(source);
    FETCH_OR(proxy->future.word, HAS_SOURCE, RELAXED); /* relaxed: settling publishes it */
}

/* relaxed, here and in the next: the result is the claimer's until settling publishes it. */
void future_set_result(skua_future *future, void *result, void (*destroy)(void *result))
{
    skua_job earlier = FUTURE_JOB(future);
    future->job.arg = result;
    future->job.release = destroy;
    if ((FETCH_OR(future->word, HAS_RESULT, RELAXED) & HAS_RESULT) && earlier.arg != result)
        result_destroy(earlier.arg, earlier.release);
}

void future_discard_result(skua_future *future, const skua_job *job)
{
    if (!(LOAD(future->word, RELAXED) & HAS_RESULT))
        return;
    FETCH_AND(future->word, ~(uint64_t)HAS_RESULT, RELAXED);
    result_destroy(future->job.arg, future->job.release);
    future->job.arg = job->arg;
    future->job.release = job->release;
}

static skua_future *source_if_done(skua_future *future)
{
    return skua_future_state(future) == SKUA_JOB_DONE ? future_source(future) : NULL;
}

void *skua_future_result(skua_future *future)
{
    skua_future *source = source_if_done(future);
    /* relaxed, here and in the next: seeing it done has made the result visible. */
    return source && (LOAD(source->word, RELAXED) & HAS_RESULT) ? source->job.arg : NULL;
}

void *skua_future_take_result(skua_future *future)
{
    skua_future *source = source_if_done(future);
    bool is_ours = source && (FETCH_AND(source->word, ~(uint64_t)HAS_RESULT, RELAXED) & HAS_RESULT);
    return is_ours ? source->job.arg : NULL;
}

skua_status future_read(skua_future *future, int *code)
{
    if (code)
        *code = future->code;
    switch (skua_future_state(future)) {
    case SKUA_JOB_FAILED:
        /* relaxed: the handle is released later. */
        FETCH_OR(future_source(future)->word, WAS_READ, RELAXED);
        return SKUA_FAILED;
    case SKUA_JOB_CANCELLED:
        return SKUA_CANCELLED;
    case SKUA_JOB_DROPPED:
        return SKUA_DROPPED;
    default:
        return SKUA_OK;
    }
}

skua_job_state skua_future_state(skua_future *future)
{
    if (!future || future_is_orphaned(future))
        return SKUA_JOB_DROPPED;
    /* acquire: pairs with future_settle(). */
    return (skua_job_state)(LOAD(future->word, ACQUIRE) & STATE);
}

void skua_future_release(skua_future *future)
{
    /* acquire and acq_rel: pair with each other. The last handle needs no count. */
    if (!future ||
        (LOAD(future->handles, ACQUIRE) != 1 && FETCH_SUB(future->handles, 1, ACQ_REL) != 1))
        return;
    if (future_is_proxy(future))
        proxy_of(future)->abandon(future);
    let_go(future, HANDLE);
}
