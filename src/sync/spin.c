#include "sync/spin.h"

#include "os/thread.h"

/* With more threads than CPUs, whoever we wait for may be waiting for our CPU. But a yield leaves
 * us blind for most of a microsecond, so a thread that finds itself alone yields ever less often.
 */
#define SHORTEST_INTERVAL (2 * MICROSECOND)
#define MOST_DOUBLINGS 4

/* A yield that takes longer than this has run another thread. */
#define LONE_YIELD (2 * MICROSECOND)

/* Several times what a thief needs to find an owner silent and force its tasks into view. */
#define STALL_AFTER (50 * MICROSECOND)

static THREAD_LOCAL unsigned lone_yields;
static THREAD_LOCAL bool is_sharing;

bool spin_shares_cpu(void)
{
    return is_sharing;
}

void spin_note_sharing(bool shares_cpu)
{
    is_sharing = shares_cpu;
}

struct spin spin_begin(void)
{
    int64_t now = clock_now();
    return (struct spin){now, now, now + (SHORTEST_INTERVAL << lone_yields)};
}

void spin_turn(struct spin *spin)
{
    if (spin->now < spin->next_yield) {
        thread_pause();
        spin->now = clock_now();
        return;
    }
    int64_t before = spin->now;
    thread_yield();
    spin->now = clock_now();
    is_sharing = spin->now - before > LONE_YIELD;
    if (is_sharing)
        lone_yields = 0;
    else if (lone_yields < MOST_DOUBLINGS)
        lone_yields++;
    spin->next_yield = spin->now + (SHORTEST_INTERVAL << lone_yields);
}

void spin_for(struct spin *spin, int64_t span)
{
    int64_t end = spin->now + span;
    if (span >= SHORTEST_INTERVAL)
        spin->next_yield = spin->now;
    do
        spin_turn(spin);
    while (spin->now < end);
}

void stall_note(struct stall *stall, uint64_t obstacle, int64_t now)
{
    if (obstacle == 0 || obstacle != stall->obstacle)
        *stall = (struct stall){.obstacle = obstacle, .since = now};
    else if (now - stall->since >= STALL_AFTER)
        backoff_wait(&stall->backoff);
}
