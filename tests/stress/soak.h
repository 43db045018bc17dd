/* soak.h: the loads of the soak test. Each checks its own counts, and returns how many it ran. */
#ifndef STRESS_SOAK_H
#define STRESS_SOAK_H

#include "support/rng.h"

#include <skua.h>

/* Spawns, joins, groups and loops. */
uint64_t soak_tasks(skua_pool *pool, struct rng *rng);

/* Jobs with and without futures, priorities, cancels, follow-ups, timers and bulk calls.
 * The pool must accept every job. */
uint64_t soak_jobs(skua_pool *pool, struct rng *rng);

/* Count a UTS tree on 64 MiB stacks, and compare with the published figures. */
uint64_t soak_deep_tree(void);

#endif
