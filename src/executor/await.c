#include "executor/await.h"

#include "executor/composite.h"
#include "executor/wait.h"
#include "os/clock.h"

/* In a forked child, a pending future will never settle. Nobody waits for it. */
static bool is_over(skua_future *future, struct parker *parker)
{
    return future_has_settled(future, parker) || future_is_orphaned(future);
}

struct wait_on_futures {
    struct wait wait;
    skua_future *const *futures;
    size_t count;
    size_t index; /* of the goal, or of the one that has ended a wait for any */
    size_t next;  /* to be proposed */
    bool has_passed_deferred;
};

static struct wait_on_futures *futures_of(struct wait *wait)
{
    return CONTAINER_OF(wait, struct wait_on_futures, wait);
}

static bool goal_is_over(struct wait *wait, struct parker *parker)
{
    return is_over(wait->goal, parker);
}

static bool may_need_this_thread(skua_future *future)
{
    return future_has_job(future) ? thread_is_inside(&future_executor(future)->sched)
                                  : future_is_composite(future);
}

/* The goal may be running, and be waiting for a later one by means that Skua cannot see. A job that
 * has been passed has started or been left to a stand-in, unless it was not due. */
static bool propose_later_ones(struct wait *wait, struct parker *parker)
{
    struct wait_on_futures *all = futures_of(wait);
    if (all->next <= all->index || (all->has_passed_deferred && wait->looks_through && parker)) {
        all->next = all->index + 1;
        all->has_passed_deferred = false;
    }
    for (; all->next < all->count; all->next++) {
        skua_future *future = all->futures[all->next];
        if (!future || is_over(future, NULL) || !may_need_this_thread(future))
            continue;
        if (future->kind != JOB_SUBMITTED)
            all->has_passed_deferred = true;
        else if (!future_is_runnable(future))
            continue;
        if (remedy_consider(wait, future, parker))
            return true;
        if (future_is_runnable(future) || !walk_is_over(wait->walk))
            break; /* an idle worker will come for it, or we are woken */
    }
    return false;
}

skua_status await_all(skua_future *const *futures, size_t count, int64_t deadline,
                      struct stop *owner)
{
    struct wait_on_futures all = {
        .wait = {.is_over = goal_is_over, .propose = propose_later_ones, .owner = owner},
        .futures = futures,
        .count = count,
    };
    skua_status status = SKUA_OK;
    for (; status == SKUA_OK && all.index < count; all.index++) {
        skua_future *future = futures[all.index];
        if (!future || is_over(future, NULL))
            continue;
        all.wait.goal = future;
        /* Whoever has cancelled a job is waiting to get its argument back, and cannot give up. */
        all.wait.timeout = (struct timeout){deadline, future_spin_ns(future),
                                            .stoppable = !stop_is_own_raised(&future->stop)};
        status = wait_until_over(&all.wait);
    }
    return status;
}

skua_status skua_future_get(skua_future *future, int64_t timeout_ns, int *code)
{
    if (code)
        *code = 0;
    if (!future)
        return SKUA_INVALID;
    if (!future_has_settled(future, NULL)) {
        skua_status status = await_all(&future, 1, deadline_after(timeout_ns), NULL);
        if (status != SKUA_OK)
            return status;
    }
    return future_is_orphaned(future) ? SKUA_SHUTDOWN : future_read(future, code);
}

static bool is_array(skua_future *const *futures, size_t count)
{
    return futures ? count <= PTRDIFF_MAX / sizeof(skua_future *) : count == 0;
}

skua_status skua_wait_all(skua_future *const *futures, size_t count, int64_t timeout_ns)
{
    if (!is_array(futures, count))
        return SKUA_INVALID;
    return await_all(futures, count, deadline_after(timeout_ns), NULL);
}

static bool any_is_over(struct wait *wait, struct parker *parker)
{
    struct wait_on_futures *any = futures_of(wait);
    for (any->index = 0; any->index < any->count; any->index++)
        if (any->futures[any->index] && is_over(any->futures[any->index], parker))
            return true;
    return false;
}

bool await_propose_any(struct wait *wait, skua_future *const *futures, size_t count, size_t *next,
                       struct parker *parker)
{
    for (size_t tried = 0; tried < count; tried++, *next = (*next + 1) % count)
        if (futures[*next] && remedy_consider(wait, futures[*next], parker))
            return true;
    return false;
}

static bool propose_any(struct wait *wait, struct parker *parker)
{
    struct wait_on_futures *any = futures_of(wait);
    return await_propose_any(wait, any->futures, any->count, &any->next, parker);
}

bool await_reveal_any(struct wait *searcher, skua_future *const *futures, size_t count,
                      struct parker *parker)
{
    for (size_t i = 0; i < count; i++)
        if (futures[i] && !is_over(futures[i], NULL) &&
            remedy_follow_lead(searcher, futures[i], parker))
            return true;
    return false;
}

static bool reveal_any(struct wait *wait, struct wait *searcher, struct parker *parker)
{
    const struct wait_on_futures *any = futures_of(wait);
    for (size_t i = 0; i < any->count; i++)
        if (any->futures[i] && is_over(any->futures[i], NULL))
            return false;
    return await_reveal_any(searcher, any->futures, any->count, parker);
}

skua_status skua_wait_any(skua_future *const *futures, size_t count, int64_t timeout_ns,
                          size_t *index)
{
    if (!is_array(futures, count) || !index)
        return SKUA_INVALID;
    size_t first = 0;
    while (first < count && !futures[first])
        first++;
    if (first == count)
        return SKUA_INVALID;

    struct timeout timeout = {deadline_after(timeout_ns), future_spin_ns(futures[first]),
                              .stoppable = true};
    struct wait_on_futures any = {
        .wait = {.is_over = any_is_over,
                 .propose = propose_any,
                 .reveal = reveal_any,
                 .timeout = timeout},
        .futures = futures,
        .count = count,
    };
    skua_status status = wait_until_over(&any.wait);
    if (status == SKUA_OK)
        *index = any.index;
    return status;
}
