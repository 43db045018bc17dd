/* group.h: the calls on a group, which is a task_set.h whose tasks may be ordered by dataflow.h.
 */
#pragma once

#include "parallel/owned_team.h"

#include <skua/group.h>

/* NULL if memory has run out. */
skua_group *group_create(struct sched *sched, void (*release)(void *arg), struct failure_sink sink);
