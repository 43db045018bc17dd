/* victim.h: all that other threads may touch of a thread in a pool.
 *
 * Thieves find victims in the table, in a read section. They steal from the deque, join the teams,
 * and wake the thread when what it waits for has come.
 */
#pragma once

#include "deque/deque.h"
#include "os/event_count.h"
#include "sched/teams/team_record.h"

#define NO_WORKER UINT32_MAX
#define FOR_FIRST_THIEF (-1)

enum task_length {
    TASK_UNKNOWN,
    TASK_BRIEF,
    TASK_WORTH_SHARING
};

struct victim {
    struct deque deque;
    CACHE_ALIGNED struct team_list teams;
    struct sched *sched; /* constant, as are the next two */
    uint64_t active_bit; /* see table.h */
    uint32_t table_index;

    /* Hints, and relaxed */
    ATOMIC(uint32_t) worker_number;
    struct age age;                 /* of its latest outermost spawn */
    ATOMIC(int64_t) reserved_until; /* see invite.h */
    ATOMIC(uint16_t) node;          /* the NUMA node that it last ran on */
    ATOMIC(uint8_t) last_stolen;    /* an enum task_length: its last outermost task that was */

    CACHE_ALIGNED ATOMIC(const void *) awaiting; /* the key of the join in which it sleeps */
    struct event_count event_count;
};

static inline bool victim_is_near(const struct victim *a, const struct victim *b)
{
    return LOAD(a->node, RELAXED) == LOAD(b->node, RELAXED);
}

static inline struct scope *victim_scope(const struct victim *victim)
{
    /* acquire: pairs with deque_relabel(), for a thief that walks from it. */
    return LOAD(victim->deque.label, ACQUIRE);
}

/* Wake it if it sleeps in a join of `key`, and say so. It must be kept from being freed, and what
 * it waits for must have been stored with seq_cst. */
static inline bool victim_wake(struct victim *victim, const void *key)
{
    /* seq_cst: pairs with the store in sleep_in_join(). Either we see the waiter, or it sees what
     * our caller stored. The exchange lets only one of many wakers pay for the system call. */
    if (LOAD(victim->awaiting, SEQ_CST) != key || !CAS(victim->awaiting, key, NULL, SEQ_CST))
        return false;
    event_count_notify(&victim->event_count);
    return true;
}
