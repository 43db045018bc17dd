#include "sched/steal/join.h"

#include "sched/sched.h"
#include "sched/steal/search.h"

/* Sleep, unless one more pass finds a reason not to. True if that pass has stolen work. */
static bool sleep_in_wait(struct search *search, bool (*is_over)(const void *), int64_t deadline,
                          struct stolen_work *stolen)
{
    struct thread_context *context = search->context;
    struct idle *idle = &context->sched->idle;
    uint32_t epoch = event_count_epoch(&context->event_count);
    /* seq_cst, both: pair with context_wake() and idle_announce_tasks(). Whoever ends the wait or
     * makes work for it sees us, or we see that below. */
    STORE(context->awaiting, search->filter.key, SEQ_CST);
    FETCH_ADD(idle->sleeping_waiters, 1, SEQ_CST);

    search->next_pass = 0;
    search->is_thorough = true; /* whoever puts an active bit back wakes no waiter */
    bool found = search_try(search, stolen);
    if (search->result == SEARCH_NOTHING && !is_over(search->filter.key))
        idle_sleep_aside(&context->event_count, epoch, deadline);

    /* relaxed: a count that is too high only costs a walk. */
    FETCH_SUB(idle->sleeping_waiters, 1, RELAXED);
    /* acquire: pairs with context_wake(). Its caller left it to us to wake an idle worker. */
    if (!EXCHANGE(context->awaiting, NULL, ACQUIRE))
        idle_look_again(context->sched);
    return found;
}

void wait_helping(struct thread_context *context, struct steal_filter filter,
                  bool (*is_over)(const void *key), int64_t deadline)
{
    if (is_over(filter.key))
        return;
    struct thread_context *previous = context_switch(context);
    struct search search = search_begin(context, filter);
    do {
        struct stolen_work stolen;
        bool found = search_try(&search, &stolen);
        if (!found && !search_is_spent(&search)) {
            spin_turn(&search.spin);
            continue;
        }
        if (found || sleep_in_wait(&search, is_over, deadline, &stolen))
            search_run(context, &stolen);
        else if (search.result == SEARCH_PENDING)
            continue; /* and stay thorough: the context's owner may be stalled short of its active
                         bit */
        search = search_begin(context, filter);
    } while (!is_over(filter.key) && search.spin.now < deadline);
    context_switch(previous);
}
