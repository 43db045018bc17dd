/* tuning.h: the constants by which the scheduler guesses, each with its reason.
 *
 * None is needed for a promise. They rest on a cache line taking some tens of nanoseconds to move.
 */
#pragma once

#include "os/clock.h"

/* --- Sharing work (age.h) --- */

/* Stealing a task or entering a team, and reporting back, move a dozen cache lines. */
#define HAND_OVER_NS 2500

/* Below this, a second thread costs work about as much as it saves, as its data must follow it. */
#define WORTH_SHARING_NS (2 * HAND_OVER_NS)

/* A few trips of a cache line, in which the winner of a race gets clear. */
#define SHORTEST_GAP 250

/* The longest that a worker with nothing else in hand goes without a probe. One probe in this time
 * costs an owner about one percent. */
#define LONGEST_GAP (16 * MICROSECOND)

/* --- Stealing --- */

/* A pass ends after this many victims, and the searcher then looks at what else it waits for. */
#define PROBES_PER_PASS 2

/* A join probes its own thief this many times for each step of a sweep. */
#define JOIN_PASSES_PER_SWEEP_STEP 8

/* An owner that is asked offers its oldest hidden task, and one in this many of the rest. */
#define HIDDEN_PER_OFFER 4

/* The most tasks that a thief takes from a group at once. They are out of sight while it copies. */
#ifndef STEAL_BATCH
#define STEAL_BATCH 32
#endif

/* How long an owner has to answer before a thief pays for a membarrier: a few times its cost. */
#define OWNER_TIMEOUT (10 * MICROSECOND)

/* An owner that needed one has long tasks, and hides none of this many more. Their fences cost
 * about as much as the next membarrier would. */
#ifndef OPEN_PUSHES
#define OPEN_PUSHES 256
#endif

/* --- Waking --- */

/* A worker that was woken and has found work wakes this many more. Each costs it a system call. */
#define FAN_OUT 2

/* With a few, one of them can take work without having to wake a sleeper in its place. */
#define COUNTED_SEARCHERS 4
