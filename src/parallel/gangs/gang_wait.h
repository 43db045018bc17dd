/* gang_wait.h: how a member spins and sleeps.
 *
 * A sleeper says what for, counts itself, and then looks once more. A waker changes something and
 * then reads the count. All of that is seq_cst, so one sees the other.
 *
 * Each kind of wait spins for twice as long as the recent ones took, up to the gang's limit. One
 * that outlasts the limit shows that spinning is wasted, and the next spins less. So members stay
 * awake through a program's short serial stretches, and use no CPU between calls that come seldom.
 *
 * Waking many members takes longer than a spin. Those who are up would be asleep again before the
 * last had come, and so on for ever. So the time in which others are waking does not count.
 *
 * A yield to a thread that never yields back costs a whole time slice, and all the others then wait
 * for the yielder. A sleeper gets the CPU back as soon as it is woken. So after such a yield, the
 * gang's members sleep at once for a while.
 */
#pragma once

#include "parallel/gangs/gang_record.h"
#include "sync/spin.h"

/* What a member sleeps for. They combine. */
enum {
    FOR_START = 1,
    FOR_BARRIER = 2,
    FOR_TASKS = 4,
    FOR_CONDITION = 8,
    PASS_IT_ON = 16 /* from a waker that has many to wake */
};

struct member_spin {
    struct gang *gang;
    struct spin spin; /* not begun while it is making its first few turns */
    unsigned turns;
    int64_t span;
    int64_t last_renewal; /* the latest time at which it may begin again */
    bool is_crowded;
};

struct member_spin member_spin_begin(const struct gang_member *member, struct patience patience);

/* False once it is time to sleep. */
bool member_spin_turn(struct member_spin *spin);

/* Learn from a wait that has ended, and that began at `since`; 0 if it was too brief to time. */
void patience_learn(struct patience *patience, struct gang *gang, int64_t since, int64_t now);

/* Sleep once, unless is_over(arg). Returns the time of what has woken it. */
int64_t member_sleep(struct gang_member *member, unsigned reasons, bool (*is_over)(void *),
                     void *arg, int64_t deadline);

/* Spin, and then sleep, until is_over(arg). */
void member_wait(struct gang_member *member, unsigned reasons, bool (*is_over)(void *), void *arg);

/* Wake it if it sleeps for one of `reasons`. True if this has. */
bool member_wake(struct gang_member *member, unsigned reasons);

/* The leader is about to wake workers for the gang, or they are all up. */
void members_begin_waking(struct gang *gang);
void members_end_waking(struct gang *gang);

/* member_wake() for each of the first `size`. */
void members_wake(struct gang *gang, size_t size, unsigned reasons);
