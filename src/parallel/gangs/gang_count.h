/* gang_count.h: a number that only grows, and that members wait for.
 *
 * One member at a time raises it, and wakes only those whose value it has reached. A sleeper counts
 * itself and then reads the value; whoever raises it then reads the sleepers. A count that is
 * raised often is `light`: raising it needs no fence, as a sleeper makes all threads execute one.
 */
#pragma once

#include "parallel/gangs/gang.h"

#include <skua/port.h>

/* Ready when zeroed. */
struct gang_count {
    CACHE_ALIGNED ATOMIC(uint64_t) value;
    ATOMIC(uint32_t) sleepers;
};

struct count_wait {
    struct gang_count *count;
    uint64_t value;
    bool is_light;
    /* The wait also ends once this is not 0. Whoever sets it calls gang_wake_all(). May be NULL. */
    ATOMIC(uint64_t) *is_called_off;
};

/* Returns what the count has reached. The caller sees what was written before that. */
uint64_t gang_count_await(struct gang_member *member, const struct count_wait *wait)
    PRIVATE_API(gang_count_await);

void gang_count_wake(struct gang_member *member, struct gang_count *count, uint64_t value)
    PRIVATE_API(gang_count_wake);

static inline void gang_count_raise(struct gang_member *member, struct gang_count *count,
                                    uint64_t value, bool is_light)
{
    if (is_light) {
        SKUA_PUBLISH_(count->value, value); /* release: pairs with is_reached() */
        SKUA_IN_ORDER_();
    } else {
        STORE(count->value, value, SEQ_CST); /* seq_cst, as is the next: pairs with sleep_once() */
    }
    if (LOAD(count->sleepers, SEQ_CST) > 0)
        gang_count_wake(member, count, value);
}
