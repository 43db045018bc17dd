#include "executor/await.h"

#include "executor/job.h"
#include "os/clock.h"

/* In a forked child, a pending future will never settle. Nobody waits for it. */
static bool is_over(skua_future *future, struct listener *listener)
{
    return future_has_settled(future, listener) || future_is_orphaned(future);
}

struct choice {
    skua_future *const *futures;
    size_t count;
    size_t awaited; /* how many of them, from the first, can end the wait; the rest may be run */
    bool may_run;
    size_t index;
};

/* Whether one is over, or else is ours to run. A timer's can become so while we wait. */
static bool any_is_ready(void *arg, struct listener *listener)
{
    struct choice *choice = arg;
    size_t runnable = choice->count;
    for (choice->index = 0; choice->index < choice->count; choice->index++) {
        skua_future *future = choice->futures[choice->index];
        if (future && is_over(future, listener) && choice->index < choice->awaited)
            return true;
        if (future && choice->may_run && runnable == choice->count && job_can_run_here(future))
            runnable = choice->index;
    }
    choice->index = runnable;
    return runnable < choice->count;
}

static skua_status await_choice(struct choice *choice, struct patience patience)
{
    choice->may_run = patience.deadline == NEVER;
    for (;;) {
        skua_status status = listen_until(any_is_ready, choice, patience);
        if (status != SKUA_OK ||
            (choice->index < choice->awaited && is_over(choice->futures[choice->index], NULL)))
            return status;
        job_run_if_waiting(choice->futures[choice->index]);
    }
}

/* Wait for the first of `count` futures. */
static skua_status await_first(skua_future *const *futures, size_t count, int64_t deadline)
{
    skua_future *future = futures[0];
    if (is_over(future, NULL))
        return SKUA_OK;
    /* Whoever has cancelled a job is waiting to get its argument back, and cannot give up. */
    struct patience patience = {deadline, future->spin_ns,
                                .stoppable = !stop_is_own_raised(&future->stop)};
    return await_choice(&(struct choice){.futures = futures, .count = count, .awaited = 1},
                        patience);
}

skua_status skua_future_get(skua_future *future, int64_t timeout_ns, int *code)
{
    if (code)
        *code = 0;
    if (!future)
        return SKUA_INVALID;
    skua_status status = await_first(&future, 1, deadline_after(timeout_ns));
    if (status != SKUA_OK)
        return status;
    return future_has_settled(future, NULL) ? future_read(future, code) : SKUA_SHUTDOWN;
}

skua_status await_all(skua_future *const *futures, size_t count, int64_t deadline)
{
    /* Run what is ours to run before waiting for any: a running job may be waiting for it. */
    bool more_may_come_due = false;
    for (size_t i = 0; deadline == NEVER && i < count; i++)
        if (futures[i] && !job_run_if_waiting(futures[i]) && futures[i]->is_booked &&
            !is_over(futures[i], NULL))
            more_may_come_due |= thread_is_inside(&futures[i]->executor->sched);
    skua_status status = SKUA_OK;
    for (size_t i = 0; status == SKUA_OK && i < count; i++)
        if (futures[i])
            status = await_first(futures + i, more_may_come_due ? count - i : 1, deadline);
    return status;
}

static bool is_array(skua_future *const *futures, size_t count)
{
    return futures ? count <= PTRDIFF_MAX / sizeof(skua_future *) : count == 0;
}

skua_status skua_wait_all(skua_future *const *futures, size_t count, int64_t timeout_ns)
{
    if (!is_array(futures, count))
        return SKUA_INVALID;
    return await_all(futures, count, deadline_after(timeout_ns));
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

    struct choice choice = {.futures = futures, .count = count, .awaited = count};
    struct patience patience = {deadline_after(timeout_ns), futures[first]->spin_ns,
                                .stoppable = true};
    skua_status status = await_choice(&choice, patience);
    if (status == SKUA_OK)
        *index = choice.index;
    return status;
}
