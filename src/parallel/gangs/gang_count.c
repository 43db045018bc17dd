#include "parallel/gangs/gang_count.h"

#include "os/barrier.h"
#include "parallel/gangs/gang_wait.h"
#include "sync/tuning.h"

struct watch {
    const struct count_wait *wait;
    uint64_t seen;
};

static bool is_reached(void *arg)
{
    struct watch *watch = arg;
    const struct count_wait *wait = watch->wait;
    /* seq_cst, both: as gang_wait() asks. */
    watch->seen = LOAD(wait->count->value, SEQ_CST);
    return watch->seen >= wait->value ||
           (wait->is_called_off && LOAD(*wait->is_called_off, SEQ_CST) != 0);
}

/* Returns what member_sleep() does. */
static int64_t sleep_once(struct gang_member *member, struct watch *watch)
{
    const struct count_wait *wait = watch->wait;
    /* relaxed, both: the count of sleepers publishes them. Later they can only wake us in vain. */
    STORE(member->awaited_count, wait->count, RELAXED);
    STORE(member->awaited_value, wait->value, RELAXED);
    FETCH_ADD(wait->count->sleepers, 1, SEQ_CST); /* seq_cst: pairs with gang_count_raise() */
    bool may_be_missed = wait->is_light && !(barrier_available() && barrier_all_threads());
    int64_t woken = member_sleep(member, FOR_CONDITION, is_reached, watch,
                                 may_be_missed ? clock_now() + LONGEST_NAP : NEVER);
    FETCH_SUB(wait->count->sleepers, 1, RELAXED); /* relaxed: too many does no harm */
    STORE(member->awaited_count, NULL, RELAXED);
    return woken;
}

uint64_t gang_count_await(struct gang_member *member, const struct count_wait *wait)
{
    struct watch watch = {wait, 0};
    struct member_spin spin = member_spin_begin(member, member->in_calls);
    while (!is_reached(&watch))
        if (!member_spin_turn(&spin))
            spin.spin.now = sleep_once(member, &watch);
    patience_learn(&member->in_calls, member->gang, spin.spin.since, spin.spin.now);
    return watch.seen;
}

void gang_count_wake(struct gang_member *member, struct gang_count *count, uint64_t value)
{
    for (size_t index = 0; index < gang_size_in(member->word); index++) {
        struct gang_member *other = gang_member_at(member->gang, index);
        if (LOAD(other->awaited_count, RELAXED) != count ||
            LOAD(other->awaited_value, RELAXED) > value)
            continue;
        /* seq_cst: the fence that a light count has left out. It pairs with member_sleep(). */
        FETCH_ADD(count->value, 0, SEQ_CST);
        member_wake(other, FOR_CONDITION);
    }
}
