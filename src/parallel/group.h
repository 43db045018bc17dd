/* group.h: a team whose work is tasks that nobody syncs.
 *
 * They cannot lie in a context's deque, among tasks that come and go in the order of a call stack.
 * So each participant takes a participant, with a deque of its own that holds only this group's
 * tasks.
 */
#ifndef SKUA_PARALLEL_GROUP_H
#define SKUA_PARALLEL_GROUP_H

#include "parallel/failure_sink.h"
#include "sched/sched.h"

#include <skua/group.h>

/* NULL if memory has run out. */
skua_group *group_create(struct sched *sched, void (*release)(void *arg), struct failure_sink sink);

#endif
