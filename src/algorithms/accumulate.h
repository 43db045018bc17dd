/* accumulate.h: a reduction with a value for each participant of a loop, not for each block. */
#pragma once

#include "algorithms/reduce.h"

/* Add to the reduction's result. `sched` may be NULL, and so may the identity. */
void accumulate_run(struct sched *sched, const struct reduction *reduction);
