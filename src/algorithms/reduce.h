/* reduce.h: fold blocks in parallel, and combine them on the calling thread. */
#pragma once

#include "algorithms/blocks.h"

skua_status reduce_run(struct sched *sched, const struct reduction *reduction);
