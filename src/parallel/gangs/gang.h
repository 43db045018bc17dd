/* gang.h: threads that are sure to run at once.
 *
 * The thread that has taken a gang is its leader, and member 0. It makes one call after another.
 * The other members stay for a while after each, so that the next starts with one exchange.
 *
 * A call may have tasks, which members run while they wait at a barrier. The gang knows only
 * whether help is wanted with them.
 *
 * GA1  A call starts only when each of its members has a thread that cannot leave.
 * GA2  A barrier is passed once all have arrived, and each then sees what all wrote before that.
 *      The end of a call is a barrier for which only the leader waits.
 * GA3  No member is in the call's help() once gang_finish() has returned.
 * GA4  Whoever makes a task calls gang_advertise(). Whoever calls gang_withdraw() then looks for
 *      tasks once more. Both are seq_cst, so one sees the other.
 */
#pragma once

#include "os/private_api.h"
#include "parallel/gangs/gang_record.h"

/* --- The leader --- */

/* A gang of the pool that nobody has, or a new one. NULL if memory has run out. */
struct gang *gang_take(struct gangs *gangs, const struct gang_options *options)
    PRIVATE_API(gang_take);
void gang_give_back(struct gang *gang) PRIVATE_API(gang_give_back);

/* Have members 1 to size - 1 run `call`. The leader does its own part, as gang_leader(), and then
 * calls gang_finish(). False, with none started, if the threads or memory cannot be had. */
bool gang_start(struct gang *gang, size_t size, const struct gang_call *call)
    PRIVATE_API(gang_start);
void gang_finish(struct gang *gang) PRIVATE_API(gang_finish);

/* Between calls: send the workers back to the pool, and end the extra threads. */
void gang_dismiss(struct gang *gang) PRIVATE_API(gang_dismiss);

/* Once nobody has any of them. */
void gangs_destroy(struct gangs *gangs);

/* --- A member --- */

void gang_barrier(struct gang_member *member) PRIVATE_API(gang_barrier);

/* In help(): whether the barrier that it was called from has been passed. It must then return. */
static inline bool gang_has_passed(const struct gang_member *member)
{
    return LOAD(*member->passed, SEQ_CST) ==
           member->barrier; /* seq_cst: pairs with barrier_arrive() */
}

/* Spin, and then sleep, until is_over(arg). That must load with seq_cst, and whoever makes it true
 * must store with seq_cst and then call gang_wake() or gang_wake_all(). It may look for tasks. */
void gang_wait(struct gang_member *member, bool (*is_over)(void *), void *arg)
    PRIVATE_API(gang_wait);

/* --- Any thread. A gang lasts as long as its pool, so the first two may come after the call. ---
 */

void gang_wake(struct gang *gang, size_t index) PRIVATE_API(gang_wake);
void gang_wake_all(struct gang *gang) PRIVATE_API(gang_wake_all);

/* There is a task. It wakes one member that sleeps at a barrier, or else all in gang_wait(). */
void gang_advertise(struct gang *gang) PRIVATE_API(gang_advertise);

static inline void gang_withdraw(struct gang *gang)
{
    FETCH_AND(gang->word, ~GANG_WANTS_HELP, SEQ_CST); /* GA4 */
}

static inline bool gang_wants_help(struct gang *gang)
{
    return LOAD(gang->word, SEQ_CST) & GANG_WANTS_HELP; /* GA4 */
}
