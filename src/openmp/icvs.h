/* icvs.h: OpenMP's internal control variables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Those that each task has a copy of. Every task that is created copies them, so they are few. */
struct icvs {
    uint32_t nthreads;
    uint32_t thread_limit;
    uint32_t schedule; /* an omp_sched_t, with its monotonic bit */
    int32_t chunk;
    int32_t default_device;
    uint8_t max_active_levels;
    uint8_t bind; /* an omp_proc_bind_t */
    bool is_dynamic;
    uintptr_t allocator;
};

/* The process's, which come from the environment when the library is loaded. */
struct settings {
    struct icvs initial;
    int64_t spin_ns;
    size_t stack_size;
    bool has_cancellation;
};

extern struct settings settings;

/* Make `icvs` those of the implicit tasks of a region at `level`, which is 1 for the outermost. */
void icvs_descend(struct icvs *icvs, unsigned level);
