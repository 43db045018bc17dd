#include "sync/stop.h"

#include "os/clock.h"
#include "os/memory.h"
#include "sync/parking_lot.h"

/* Scopes up to this depth are checked by walking, which spares them the line of the count below. */
#ifndef WALKED_DEPTH
#define WALKED_DEPTH 8
#endif

/* How many requests that a verdict relied on have been raised, from 1. While it stands still, a
 * scope that was clear is, unless by its own request or its job's. */
static struct {
    CACHE_ALIGNED ATOMIC(uint64_t) count;
} requests = {1};

#define RAISED_FOR_GOOD UINT64_MAX

static struct stop_scope *as_scope(struct stop *stop)
{
    return CONTAINER_OF(stop, struct stop_scope, stop);
}

/* NULL for a plain one. */
static struct stop_scope *scope_of(struct stop *stop)
{
    /* relaxed: the flag never changes. */
    bool is_scope = stop && (LOAD(stop->word, RELAXED) & STOP_IS_SCOPE);
    return is_scope ? as_scope(stop) : NULL;
}

static size_t depth_of(struct stop *stop)
{
    struct stop_scope *scope = scope_of(stop);
    return scope ? scope->depth : 0;
}

int64_t stop_deadline(struct stop *stop)
{
    struct stop_scope *scope = scope_of(stop);
    return scope ? scope->deadline : NEVER;
}

void stop_scope_init(struct stop_scope *scope, struct stop *outer, int64_t deadline)
{
    int64_t outer_deadline = stop_deadline(outer);
    /* relaxed: whoever shares the scope publishes it. */
    STORE(scope->stop.word, STOP_IS_SCOPE, RELAXED);
    STORE(scope->verdict, 0, RELAXED);
    scope->stop.outer = outer;
    scope->job = NULL;
    scope->deadline = deadline < outer_deadline ? deadline : outer_deadline;
    scope->depth = depth_of(outer) + 1;
}

static void outdate_verdicts(void)
{
    FETCH_ADD(requests.count, 1, RELEASE); /* release: pairs with is_raised_deep() */
}

void stop_raise(struct stop *stop)
{
    /* seq_cst: pairs with stop_register(). */
    uint64_t word = FETCH_OR(stop->word, STOP_RAISED, SEQ_CST);
    if (word & STOP_IS_RELIED_ON)
        outdate_verdicts();
    if (!(word & STOP_RAISED))
        parkers_unpark(&stop->word, word);
}

/* One step of a walk outwards. */
static bool is_raised_at(struct stop *stop, struct parker *parker)
{
    uint64_t word = parkers_register(&stop->word, parker);
    if (word & STOP_RAISED)
        return true;
    struct stop *job = word & STOP_IS_SCOPE ? as_scope(stop)->job : NULL;
    while (job && !(parkers_register(&job->word, parker) & STOP_RAISED))
        job = job->outer;
    return job != NULL;
}

bool stop_register(struct stop *stop, struct parker *parker)
{
    while (stop && !is_raised_at(stop, parker))
        stop = stop->outer;
    if (stop && parker) /* its raiser may be stalled, and the caller will not sleep */
        outdate_verdicts();
    return stop != NULL;
}

/* relaxed: the look that follows is at the same word, so it sees the request or the raiser this. */
static void flag_as_relied_on(struct stop *stop)
{
    if (!(LOAD(stop->word, RELAXED) & STOP_IS_RELIED_ON))
        FETCH_OR(stop->word, STOP_IS_RELIED_ON, RELAXED);
}

/* On all that is_raised_at() looks at. */
static void rely_on(struct stop *stop)
{
    flag_as_relied_on(stop);
    for (struct stop *job = scope_of(stop) ? as_scope(stop)->job : NULL; job; job = job->outer)
        flag_as_relied_on(job);
}

/* Walk out to a scope whose verdict still holds, and leave the result in the scopes on the way. */
static bool is_raised_deep(struct stop *innermost)
{
    /* acquire: pairs with stop_raise(). A verdict is acquired and released with the same effect. */
    uint64_t count = LOAD(requests.count, ACQUIRE);
    bool is_raised = false;
    struct stop *end = innermost;
    for (; end; end = end->outer) {
        if (end != innermost)
            rely_on(end);
        uint64_t verdict = scope_of(end) ? LOAD(as_scope(end)->verdict, ACQUIRE) : 0;
        is_raised = verdict == RAISED_FOR_GOOD || is_raised_at(end, NULL);
        if (is_raised || verdict == count)
            break;
    }
    for (struct stop *stop = innermost; stop != end && scope_of(stop); stop = stop->outer)
        STORE(as_scope(stop)->verdict, is_raised ? RAISED_FOR_GOOD : count, RELEASE);
    return is_raised;
}

bool stop_is_raised(struct stop *stop)
{
    struct stop_scope *scope = scope_of(stop);
    if (scope && scope->deadline != NEVER && clock_now() >= scope->deadline)
        return true;
    return scope && scope->depth > WALKED_DEPTH ? is_raised_deep(stop) : stop_register(stop, NULL);
}

bool stop_is_within(struct stop *stop, struct stop *outer)
{
    size_t depth = depth_of(outer);
    while (stop && stop != outer && depth_of(stop) >= depth)
        stop = stop->outer;
    return stop == outer;
}
