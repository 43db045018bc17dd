/* openmp.c: the calls that GCC makes for OpenMP's constructs, on Skua's library for them. The size
 * is each member's share of a round, or its work between two barriers. */
#include "workload.h"

#include "manycore/machine.h"
#include "openmp/icvs.h"
#include "sync/tuning.h"

enum {
    BARRIERS_PER_ROUND = 64,
    LEAVES_PER_CORE = 256
};

void GOMP_parallel(void (*fn)(void *), void *data, unsigned num_threads, unsigned flags);
void GOMP_barrier(void);
bool GOMP_single_start(void);
void GOMP_task(void (*fn)(void *), void *data, void (*copy)(void *, void *), long size,
               long alignment, bool is_deferrable, unsigned flags, void **depend, int priority,
               void *detach);
void GOMP_taskwait(void);
bool GOMP_loop_nonmonotonic_dynamic_start(long start, long end, long step, long chunk, long *first,
                                          long *last);
bool GOMP_loop_nonmonotonic_dynamic_next(long *first, long *last);
void GOMP_loop_end_nowait(void);

/* In place of the library's own, which it reads before the machine exists. */
struct settings settings = {
    .initial = {.thread_limit = INT32_MAX, .max_active_levels = 1},
    .spin_ns = OPENMP_SPIN_NS,
};

void settings_load(void)
{
}

static void work_and_meet(void *barriers)
{
    for (uintptr_t left = (uintptr_t)barriers; left > 0; left--) {
        machine_work(setting.size_ns);
        GOMP_barrier();
    }
    machine_work(setting.size_ns);
}

static void region(void)
{
    GOMP_parallel(work_and_meet, NULL, setting.cores, 0);
}

static void barriers(void)
{
    GOMP_parallel(work_and_meet, (void *)(BARRIERS_PER_ROUND - 1), setting.cores, 0);
}

static void divide(void *arg)
{
    unsigned leaves = *(unsigned *)arg;
    if (leaves == 1) {
        machine_work(setting.size_ns / LEAVES_PER_CORE);
        return;
    }
    unsigned half = leaves / 2;
    GOMP_task(divide, &half, NULL, sizeof half, alignof(unsigned), true, 0, NULL, 0, NULL);
    divide(&(unsigned){leaves - half});
    GOMP_taskwait();
}

static void divide_on_one(void *unused)
{
    (void)unused;
    if (GOMP_single_start())
        divide(&(unsigned){setting.cores * LEAVES_PER_CORE});
}

static void tasks(void)
{
    GOMP_parallel(divide_on_one, NULL, setting.cores, 0);
}

static void share_items(void *unused)
{
    long first;
    long end;
    long items = (long)loop_items();
    for (bool has_more = GOMP_loop_nonmonotonic_dynamic_start(0, items, 1, 1, &first, &end);
         has_more; has_more = GOMP_loop_nonmonotonic_dynamic_next(&first, &end))
        balanced_body((size_t)first, (size_t)end, unused);
    GOMP_loop_end_nowait();
}

static void dynamic(void)
{
    GOMP_parallel(share_items, NULL, setting.cores, 0);
}

const struct shape openmp_shapes[] = {
    {"omp-region", .round = region, .has_own_pool = true},
    {"omp-barrier", .round = barriers, .has_own_pool = true},
    {"omp-tasks", .round = tasks, .has_own_pool = true},
    {"omp-dynamic", .round = dynamic, .has_own_pool = true},
    {0},
};
