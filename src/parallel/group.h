/* group.h: a team whose work is tasks that nobody syncs.
 *
 * They cannot lie in a context's deque, among tasks that come and go in the order of a call stack.
 * So each participant has a deque of its own, which holds only this group's tasks.
 */
#pragma once

#include "parallel/owned_team.h"

#include <skua/group.h>

/* NULL if memory has run out. */
skua_group *group_create(struct sched *sched, void (*release)(void *arg), struct failure_sink sink);
