/* fork.h: the slow paths of spawn and sync. skua/fork.h declares those that programs call. */
#pragma once

#include <skua/port.h>

/* To their callers the slow paths are cold. But every outermost spawn takes them, so they are not
 * to be compiled for size. This header must come before skua/fork.h. */
#undef SKUA_COLD_
#define SKUA_COLD_ __attribute__((nothrow))

#include "sched/this_thread.h"

/* A slot for this thread's next spawn. A thread that is in no pool visits `fallback`, which may be
 * NULL, until its last sync. Without a context or memory the slot is a dummy, and the task will run
 * at its sync. */
slot *fork_find_slot(struct sched *fallback);

/* In a new child, where this thread is outside every pool. Its spawns must not go to an inherited
 * deque, nor its waits heed the parent's stop requests. */
void fork_leave_inherited_pools(void);

/* Whether a call that begins here can do without visit_run(), which would change nothing: spawns go
 * to `sched` under the present environment, and will do so whichever other fiber's frame ends. */
bool fork_is_set_up_for(const struct sched *sched);
