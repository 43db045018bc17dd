/* sizes.h: how large tests are. */
#ifndef SUPPORT_SIZES_H
#define SUPPORT_SIZES_H

#include <stddef.h>

/* Alone, a pair, an odd number, more than most test machines have CPUs, and far more.
 * The list ends with 0. */
extern const size_t worker_counts[];

/* Run the statement that follows once for each worker count, with `workers` set to it. */
#define FOR_EACH_WORKER_COUNT(workers)                                                     \
    for (size_t count_index_ = 0, workers; ((workers) = worker_counts[count_index_]) != 0; \
         count_index_++)

/* `thorough` under `scripts/test --long`, which sets SKUA_TEST_LONG=1. Otherwise `quick`. */
size_t test_size(size_t quick, size_t thorough);

#endif
