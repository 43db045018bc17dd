/* loop.h: the one way in which a range is shared out. Every loop and algorithm runs on it.
 *
 * A loop that is expected to be short begins on the caller alone, and is shared only if it
 * overruns. Any other gets a team with shares (shared_loop.h). series.h chooses between the
 * two, and grain.h sizes the pieces.
 */
#pragma once

#include "parallel/loop_spec.h"
#include "sched/sched.h"

/* `sched` may be NULL, here and below, for a caller that has to work alone. */
size_t loop_participants(struct sched *sched, size_t max_participants);

/* How many participants a loop of that width can have while some of them block. */
size_t loop_with_stand_ins(struct sched *sched, size_t width);

/* 0, or the first code that ended the loop. */
int loop_run(struct sched *sched, const struct loop_spec *spec);
