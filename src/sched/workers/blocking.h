/* blocking.h: a thread that is about to block outside Skua makes way for another.
 *
 * It stops counting as running in each pool that it is inside. A worker also gains the right to a
 * stand-in (spares.h), so that waiting tasks and jobs can start a thread (I3, I6). Afterwards the
 * pool may be above its maximum, and sheds the next worker to finish a job.
 */
#ifndef SKUA_SCHED_WORKERS_BLOCKING_H
#define SKUA_SCHED_WORKERS_BLOCKING_H

#include <stdbool.h>

/* Return fn(arg). Regions nest, and any Skua call may be made inside one. */
int blocking_run(int (*fn)(void *), void *arg);

/* A region for a worker that is about to sleep until jobs have run, if its pool has spares for
 * that. Only if the first is true, the second must follow. */
bool blocking_call_stand_in(void);
void blocking_dismiss_stand_in(void);

#endif
