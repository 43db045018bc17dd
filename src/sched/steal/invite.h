/* invite.h: spreading a new recursion over the idle workers.
 *
 * Random thieves do that badly. They take small tasks while large ones are still hidden, and the
 * last of them need many probes to find the last tasks. So the first thief of an outermost spawn
 * takes charge of the workers that are awake. It keeps half of them for the task that it has
 * stolen and leaves half for its victim, and invites one of each half to steal there and do the
 * same. Other thieves keep off both victims meanwhile, but for no longer than WORTH_SHARING_NS.
 *
 * All this is hints, and relaxed. If an invitation is lost, random stealing makes up for it.
 */
#pragma once

#include "sched/workers/worker.h"

struct invitation {
    uint16_t victim;  /* its table index */
    uint16_t workers; /* the invited one, and those after it that it takes charge of; 0 for none */
    uint32_t root;    /* the number of the worker whose recursion it is, which is none of them */
};

/* By a thread that is about to make an outermost spawn. If the last one was too brief to share,
 * this one must age first. If it was worth sharing, enough of its tasks are offered unasked. */
void invite_first_thief(struct victim *victim);

/* Take the invitation that has come for this worker, if any. */
struct invitation invite_receive(struct worker *worker);

/* Whether an idle worker with no invitation must keep off `victim`. If it is the first to come
 * there, it is given one. */
bool invite_keeps_off(struct victim *victim, int64_t now, struct invitation *invitation);

/* `thief` has just stolen from `victim`. True if it has invited another worker to do so too. */
bool invite_others(struct worker *thief, struct victim *victim, int64_t now,
                   struct invitation invitation);
