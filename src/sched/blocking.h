/* blocking.h: a thread that is about to block outside Skua makes way for another.
 *
 * It stops counting as running in each pool that it is inside. A worker also raises its pool's
 * maximum size by one, up to the cap on spares, so that waiting tasks and jobs can start a thread
 * (I3, I6). Afterwards the pool may be above its maximum, and sheds the next worker to finish a
 * job.
 */
#ifndef SKUA_SCHED_BLOCKING_H
#define SKUA_SCHED_BLOCKING_H

/* Return fn(arg). Regions nest, and any Skua call may be made inside one. */
int blocking_run(int (*fn)(void *), void *arg);

#endif
