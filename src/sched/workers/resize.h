/* resize.h: changing the size of a pool that is in use. */
#pragma once

#include "sched/sched.h"

/* Set the core and maximum sizes; SKUA_AUTO keeps one. False if they would be invalid. */
bool resize_pool(struct sched *sched, size_t core, size_t max);

/* Use `size` threads, as far as the core size and the asked maximum allow. For a worker to call. */
void resize_within_bounds(struct sched *sched, size_t size);

void resize_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout);

/* In a forked child: repeat what the program had changed in an inherited pool. */
void resize_like(struct sched *sched, const struct sched *inherited);
