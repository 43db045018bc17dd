/* join.h: waiting for a stolen task or a team, and helping with nothing else meanwhile. */
#ifndef SKUA_SCHED_STEAL_JOIN_H
#define SKUA_SCHED_STEAL_JOIN_H

#include "sched/thread_context.h"

/* Run work that `filter` admits until is_over(filter.key) or `deadline`, sleeping if there is none.
 *
 * is_over() must load with seq_cst, and whoever makes it true must store with seq_cst and then
 * call context_wake().
 */
void wait_helping(struct thread_context *context, struct steal_filter filter,
                  bool (*is_over)(const void *key), int64_t deadline);

#endif
