/* each_worker.h: one call on every worker of a pool. */
#pragma once

#include <stdbool.h>

struct sched;

/* False, with no call made, if memory has run out. */
bool each_worker_run(struct sched *sched, void (*fn)(void *), void *arg);
