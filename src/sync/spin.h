/* spin.h: waiting without sleeping, measured in time. */
#pragma once

#include "os/backoff.h"
#include "os/clock.h"

#include <stdbool.h>

struct spin {
    int64_t now;
    int64_t since;
    int64_t next_yield;
};

struct spin spin_begin(void);

void spin_turn(struct spin *spin);

/* Offer the CPU to others, and then spin out the rest of `span`. */
void spin_for(struct spin *spin, int64_t span);

/* Whether another thread wants this one's CPU, by the latest evidence: a yield, or what the caller
 * has told spin_note_sharing(). */
bool spin_shares_cpu(void);
void spin_note_sharing(bool shares_cpu);

/* Notices that a spin has met the same obstacle for too long. The thread that could clear it is
 * then stalled, perhaps for want of this very CPU (P7). Ready when zeroed. */
struct stall {
    uint64_t obstacle;
    int64_t since;
    struct backoff backoff;
};

/* Report what holds the caller up, as a number that changes with any progress, or 0 if no other
 * thread does. Once that has stood for some time, this sleeps, for longer at each call. */
void stall_note(struct stall *stall, uint64_t obstacle, int64_t now);

/* The time between a thread's looks at something that others are busy with. It doubles, up to
 * LONGEST_GAP, while looking only gets in their way. None when zeroed. */
struct gap {
    int64_t length;
};

/* How long to wait now. Each wait is drawn at random, so that threads do not come back together. */
int64_t gap_widen(struct gap *gap);
int64_t gap_keep(const struct gap *gap);

/* The same after a race that up to `crowd` threads were in. Their first loss may be chance. From
 * the second on they spread out far enough for each to have a turn. */
int64_t gap_after_race(struct gap *gap, size_t crowd);

/* The races for one word that a thread has lost in a row. None when zeroed. */
struct losses {
    bool is_repeated;
    struct gap gap;
};

/* Before trying again: not at all after the first loss, and then as gap_after_race() says. */
void spin_after_loss(struct losses *losses, size_t crowd);

/* From a sequence of this thread's own. */
uint32_t gap_random(void);

static inline bool spin_exceeds(const struct spin *spin, int64_t span)
{
    return spin->now - spin->since >= span;
}
