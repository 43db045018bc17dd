#include "sched/wait.h"

#include "sched/sched.h"
#include "sched/search.h"

/* Sleep, unless one more pass finds a reason not to. True if that pass found loot. */
static bool sleep_in_wait(struct search *search, bool (*is_over)(const void *), int64_t deadline,
                          struct loot *loot)
{
    struct lane *lane = search->lane;
    struct idle *idle = &lane->sched->idle;
    uint32_t ticket = doorbell_ticket(&lane->bell);
    /* seq_cst, both: pair with lane_wake() and idle_announce_tasks(). Whoever ends the wait or
     * makes work for it sees us, or we see that below. */
    STORE(lane->awaiting, search->reach.key, SEQ_CST);
    FETCH_ADD(idle->sleeping_waiters, 1, SEQ_CST);

    search->next_pass = 0;
    search->is_thorough = true; /* whoever puts a mark back wakes no waiter */
    bool found = search_try(search, loot);
    if (search->result == SEARCH_NOTHING && !is_over(search->reach.key))
        idle_sleep_aside(&lane->bell, ticket, deadline);

    /* relaxed: a count that is too high only costs a walk. */
    FETCH_SUB(idle->sleeping_waiters, 1, RELAXED);
    /* acquire: pairs with lane_wake(). Its caller left it to us to wake an idle worker. */
    if (!EXCHANGE(lane->awaiting, NULL, ACQUIRE))
        idle_look_again(lane->sched);
    return found;
}

void wait_helping(struct lane *lane, struct reach reach, bool (*is_over)(const void *key),
                  int64_t deadline)
{
    if (is_over(reach.key))
        return;
    struct lane *previous = lane_switch(lane);
    struct search search = search_begin(lane, reach);
    do {
        struct loot loot;
        bool found = search_try(&search, &loot);
        if (!found && !search_is_spent(&search)) {
            spin_turn(&search.spin);
            continue;
        }
        if (found || sleep_in_wait(&search, is_over, deadline, &loot))
            search_run(lane, &loot);
        else if (search.result == SEARCH_PENDING)
            continue; /* and stay thorough: the lane's owner may be stalled short of its mark */
        search = search_begin(lane, reach);
    } while (!is_over(reach.key) && search.spin.now < deadline);
    lane_switch(previous);
}
