/* worker_loop.h: the life of a worker thread. It runs what is at hand, searches, and sleeps. */
#pragma once

/* The thread's entry. Its argument is its struct worker, which has a reference and is counted as
 * awake, and as searching unless it has a first job. */
void *worker_main(void *arg);
