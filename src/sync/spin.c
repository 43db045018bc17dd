#include "sync/spin.h"

#include "os/memory.h"
#include "os/thread.h"
#include "sync/tuning.h"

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

uint32_t gap_random(void)
{
    static THREAD_LOCAL uint64_t state;
    state = hash_address(state + (uintptr_t)&state) + 1;
    return (uint32_t)(state >> 32);
}

int64_t gap_keep(const struct gap *gap)
{
    return gap->length - (int64_t)((uint64_t)gap->length / 2 * gap_random() >> 32);
}

int64_t gap_widen(struct gap *gap)
{
    if (gap->length < LONGEST_GAP)
        gap->length = gap->length > 0 ? 2 * gap->length : SHORTEST_GAP;
    return gap_keep(gap);
}

int64_t gap_after_race(struct gap *gap, size_t crowd)
{
    uint64_t spread = gap->length > 0 ? crowd * SHORTEST_GAP : 0;
    return gap_widen(gap) + (int64_t)(spread * gap_random() >> 32);
}

void spin_after_loss(struct losses *losses, size_t crowd)
{
    if (losses->is_repeated) {
        struct spin spin = spin_begin();
        spin_for(&spin, gap_after_race(&losses->gap, crowd));
    }
    losses->is_repeated = true;
}
