/* sort_by_key.h: sorting by a number, which chooses among the ways to do it. */
#pragma once

#include "algorithms/sort_key.h"
#include "sched/sched.h"

/* `sched` may be NULL. */
void sort_by_key_run(struct sched *sched, char *items, size_t count, size_t size,
                     const struct sort_key *key);
