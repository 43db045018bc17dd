/* reduce.h: fold blocks in parallel, and combine them on the calling thread. */
#ifndef SKUA_ALGORITHMS_REDUCE_H
#define SKUA_ALGORITHMS_REDUCE_H

#include "algorithms/blocks.h"

skua_status reduce_run(struct sched *sched, const struct reduction *reduction);

#endif
