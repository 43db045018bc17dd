/* worker.h: the life of a worker thread. */
#ifndef SKUA_SCHED_WORKERS_WORKER_H
#define SKUA_SCHED_WORKERS_WORKER_H

/* The thread's entry. Its argument is its context, already counted as awake and as a guest, and as
 * searching unless it has a first job. */
void *worker_main(void *arg);

#endif
