/* stats.h: gathering the counters that the lower layers keep. */
#ifndef SKUA_OBSERVE_STATS_H
#define SKUA_OBSERVE_STATS_H

#include "executor/executor.h"

#include <skua/stats.h>

skua_stats stats_gather(struct executor *executor);

#endif
