/* worker_loop.h: the life of a worker thread. It runs what is at hand, searches, and sleeps. */
#ifndef SKUA_SCHED_WORKERS_WORKER_LOOP_H
#define SKUA_SCHED_WORKERS_WORKER_LOOP_H

/* The thread's entry. Its argument is its struct worker, which has a reference and is counted as
 * awake, and as searching unless it has a first job. */
void *worker_main(void *arg);

#endif
