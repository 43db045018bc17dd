/* icvs.h: OpenMP's internal control variables. */
#pragma once

#include "os/atomics.h"

#define SUPPORTED_ACTIVE_LEVELS UINT8_MAX

/* omp_proc_bind_t */
enum bind {
    BIND_FALSE,
    BIND_TRUE,
    BIND_PRIMARY,
    BIND_CLOSE,
    BIND_SPREAD
};

/* omp_sched_t */
enum {
    OMP_SCHED_STATIC = 1,
    OMP_SCHED_DYNAMIC,
    OMP_SCHED_GUIDED,
    OMP_SCHED_AUTO
};
#define OMP_SCHED_MONOTONIC 0x80000000U

enum offload {
    OFFLOAD_DEFAULT,
    OFFLOAD_MANDATORY,
    OFFLOAD_DISABLED
};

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

/* A value for each level of nesting, from the outermost. Deeper regions inherit theirs. */
struct by_level {
    uint32_t *values;
    size_t count;
};

/* The process's, which come from the environment when the library is loaded. */
struct settings {
    struct icvs initial;
    struct by_level nthreads;
    struct by_level bind;
    int64_t spin_ns;
    size_t stack_size;
    bool has_cancellation;
    bool displays_affinity;
    uint32_t display_detail; /* of the settings themselves: none, the usual, or verbose */
    enum offload offload;
    uint32_t max_task_priority;
    /* 0 unless set. The program may change these two. relaxed: they publish nothing. */
    ATOMIC(uint32_t) num_teams;
    ATOMIC(uint32_t) teams_thread_limit;
};

/* Ready on a thread that has a member. Elsewhere, call settings_load() first: another library's
 * constructor may come before ours. */
extern struct settings settings;

void settings_load(void);

/* Make `icvs` those of the implicit tasks of a region at `level`, which is 1 for the outermost. */
static inline void icvs_descend(struct icvs *icvs, unsigned level)
{
    if (level < settings.nthreads.count)
        icvs->nthreads = settings.nthreads.values[level];
    if (level < settings.bind.count)
        icvs->bind = (uint8_t)settings.bind.values[level];
}

/* A chunk that is not positive stands for the schedule's default. */
static inline void icvs_set_schedule(struct icvs *icvs, uint32_t schedule, int32_t chunk)
{
    icvs->schedule = schedule;
    icvs->chunk = chunk > 0 ? chunk : (schedule & ~OMP_SCHED_MONOTONIC) != OMP_SCHED_STATIC;
}
