/* checked_loop.h: a loop that can run any number of times, and be checked by one serial pass. */
#ifndef BENCH_CHECKED_LOOP_H
#define BENCH_CHECKED_LOOP_H

#include "harness/support.h"
#include "harness/timing.h"
#include "workloads/kernels.h"

#include <stdalign.h>

struct checked_loop {
    const struct contestant *contestant;
    range_fn *body; /* takes a struct loop_data */
    size_t count;
    uint64_t passes;
    alignas(CACHE_LINE) struct loop_data data; /* the workers read it while `passes` changes */
};

struct checked_loop checked_loop_create(const struct contestant *contestant, size_t count,
                                        range_fn *body, const void *input);
void checked_loop_pass(void *loop);
/* Frees the loop, and fails unless each pass visited each item once. */
void checked_loop_finish(struct checked_loop *loop);

/* Time passes as time_steps() does, and finish. */
struct sample checked_loop_time(struct checked_loop *loop, const struct trial *trial,
                                int64_t unit_ns);

#endif
