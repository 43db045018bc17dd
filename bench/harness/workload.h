/* workload.h: what is measured. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "harness/contestant.h"
#include "harness/timing.h"

/* Workloads of one family are reported together. */
#define FAMILY_FINE_FORK "fork-fine"     /* tasks of under a microsecond */
#define FAMILY_COARSE_FORK "fork-coarse" /* longer ones, or bound by memory */
#define FAMILY_LOOP "loop"
#define FAMILY_MEMORY_LOOP "loop-memory"
#define FAMILY_SOLVER "solver" /* many short loops over the same data */
#define FAMILY_ALGORITHM "algorithm"
#define FAMILY_SORT "sort"
#define FAMILY_GRAPH "graph"
#define FAMILY_DATAFLOW "dataflow"
#define FAMILY_RUN_AHEAD "run-ahead" /* judged by its peak memory */
#define FAMILY_JOBS "jobs"
#define FAMILY_LATENCY "latency"
#define FAMILY_SWEEP "sweep" /* one shape of work at many task sizes */
#define FAMILY_MIXED "mixed" /* several callers, pools or kinds of work at once */
#define FAMILY_IDLE "idle"
#define FAMILY_STREAM "stream"
#define FAMILY_PIPELINE "pipeline"
#define FAMILY_TIMERS "timers"
#define FAMILY_PROGRAM "program" /* a real program or library */
#define FAMILY_SIZES "sizes"     /* one load on pools of many sizes */
#define FAMILY_SIZING "sizing"
#define FAMILY_SEARCH "search" /* ways to end one early */
#define FAMILY_COUNTS "counts"
#define FAMILY_OPENMP "openmp" /* its own constructs */

/* A way to measure, which workloads that differ only in their parameters share. */
struct method {
    const char *unit;
    bool higher_is_better;
    bool workers_only; /* the calling thread runs none of the work */
    unsigned min_threads;
    bool (*suits)(const struct contestant *contestant); /* NULL if it suits all that list it */
    /* Ends the process through fail() if a result is wrong. */
    struct sample (*measure)(const struct contestant *contestant, const struct trial *trial,
                             const void *params);
    /* The same work for a process in another language. NULL if it cannot be handed over. */
    struct assignment (*assign)(const struct trial *trial, const void *params);
};

struct workload {
    const char *name;
    const char *family;
    const char *summary;
    const struct method *method;
    const void *params;
};

static inline bool runs_loops(const struct contestant *contestant)
{
    return contestant->loop != NULL;
}

static inline bool joins(const struct contestant *contestant)
{
    return contestant->join != NULL;
}

static inline bool has_dataflow(const struct contestant *contestant)
{
    return contestant->dataflow != NULL;
}

/* A call that forks, and so must be made inside the contestant's `enter`. */
struct forks {
    const struct contestant *contestant;
    task_fn *root;
    void *arg;
};

void run_forks(void *forks);
/* As time_steps(), entering the contestant anew for each step. */
struct sample time_forks(const struct contestant *contestant, const struct trial *trial,
                         task_fn *root, void *arg, int64_t unit_ns);

/* Compute fib(n), and fail unless that gives `answer`. */
void check_fib(const struct contestant *contestant, int n, long answer);

/* Each list ends with an entry that has no name. */
extern const struct workload fork_join_workloads[], matmul_workloads[], mergesort_workloads[],
    sort_element_workloads[], array_workloads[], uneven_workloads[], stencil_workloads[],
    row_workloads[], sum_workloads[], sort_workloads[], group_workloads[], throughput_workloads[],
    latency_workloads[], sharing_workloads[], grain_workloads[], idle_workloads[],
    stream_workloads[], pipeline_workloads[], solver_workloads[], dependency_workloads[],
    cholesky_workloads[], run_ahead_workloads[], selection_workloads[];

/* The common workloads, and then the contestant's own. NULL past the last one. */
const struct workload *workload_at(const struct contestant *contestant, size_t index);

#endif
