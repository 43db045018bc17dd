#include "executor/await.h"

#include "executor/job.h"
#include "os/clock.h"
#include "os/process.h"

/* In a forked child, a pending future will never settle. Nobody waits for it. */
static bool is_over(void *arg, uint64_t bit)
{
    skua_future *future = arg;
    return future_has_settled(future, bit) || future->process_generation != process_generation;
}

static skua_status await_one(skua_future *future, int64_t deadline)
{
    if (is_over(future, 0) || (deadline == NEVER && job_run_if_waiting(future)))
        return SKUA_OK;
    /* Whoever has cancelled a job is waiting to get its argument back, and cannot give up. */
    struct patience patience = {
        .deadline = deadline,
        .spin_ns = future->spin_ns,
        .stoppable = !stop_is_own_raised(&future->stop),
    };
    return listen_until(is_over, future, patience);
}

skua_status skua_future_get(skua_future *future, int64_t timeout_ns, int *code)
{
    if (code)
        *code = 0;
    if (!future)
        return SKUA_INVALID;
    skua_status status = await_one(future, deadline_after(timeout_ns));
    if (status != SKUA_OK)
        return status;
    return future_has_settled(future, 0) ? future_read(future, code) : SKUA_SHUTDOWN;
}

skua_status await_all(skua_future *const *futures, size_t count, int64_t deadline)
{
    /* Run what is ours to run before waiting for any: a running job may be waiting for it. */
    for (size_t i = 0; deadline == NEVER && i < count; i++)
        if (futures[i])
            job_run_if_waiting(futures[i]);
    skua_status status = SKUA_OK;
    for (size_t i = 0; status == SKUA_OK && i < count; i++)
        if (futures[i])
            status = await_one(futures[i], deadline);
    return status;
}

skua_status skua_wait_all(skua_future *const *futures, size_t count, int64_t timeout_ns)
{
    if (!futures && count > 0)
        return SKUA_INVALID;
    return await_all(futures, count, deadline_after(timeout_ns));
}

struct choice {
    skua_future *const *futures;
    size_t count;
    size_t *index;
};

static bool any_is_over(void *arg, uint64_t bit)
{
    const struct choice *choice = arg;
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->futures[i] && is_over(choice->futures[i], bit)) {
            *choice->index = i;
            return true;
        }
    }
    return false;
}

skua_status skua_wait_any(skua_future *const *futures, size_t count, int64_t timeout_ns,
                          size_t *index)
{
    size_t first = 0;
    while (futures && first < count && !futures[first])
        first++;
    if (!futures || first == count || !index)
        return SKUA_INVALID;

    struct choice choice = {futures, count, index};
    struct patience patience = {deadline_after(timeout_ns), futures[first]->spin_ns,
                                .stoppable = true};
    if (timeout_ns == SKUA_FOREVER && !any_is_over(&choice, 0))
        for (size_t i = first; i < count; i++)
            if (futures[i] && job_run_if_waiting(futures[i]))
                break;
    return listen_until(any_is_over, &choice, patience);
}
