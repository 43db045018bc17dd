/* spin.h: waiting without sleeping, measured in time. */
#ifndef SKUA_SCHED_SPIN_H
#define SKUA_SCHED_SPIN_H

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

static inline bool spin_exceeds(const struct spin *spin, int64_t span)
{
    return spin->now - spin->since >= span;
}

#endif
