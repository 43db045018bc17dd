/* contestant.h: what a runtime offers to the workloads.
 *
 * Each contestant is a program of its own: runner.c, the workloads, and one definition of
 * this_contestant(). It enters every workload whose calls it provides, and leaves the rest NULL.
 */
#ifndef BENCH_CONTESTANT_H
#define BENCH_CONTESTANT_H

#include "uts.h"
#include "workloads/dag.h"
#include "workloads/elements.h"
#include "workloads/flow.h"
#include "workloads/pipeline.h"
#include "workloads/queens.h"
#include "workloads/recursive.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    QUEUE_CAPACITY = 1024,
    MOST_JOBS_AT_ONCE = 256,
    /* For runtimes that must be told how to cut a loop: enough to balance the skewed ones. */
    TILES_PER_THREAD = 16
};

typedef void task_fn(void *arg);
typedef void range_fn(size_t begin, size_t end, void *arg);
typedef double sum_fn(size_t begin, size_t end, void *arg);
typedef int job_fn(void *arg);
typedef int compare_fn(const void *a, const void *b, void *arg);

/* The conditions of one measurement. */
struct trial {
    unsigned threads;  /* how many run the work */
    bool caller_works; /* the caller is one of them: true for tasks and loops, false for jobs */
    bool quick;        /* tiny sizes, to check results only */
};

/* One burst of jobs. */
struct job_load {
    unsigned producers;
    unsigned jobs; /* from all producers together */
    unsigned job_ns;
    unsigned batch; /* futures to submit before getting them; 0 for jobs without futures */
};

/* What a process in another language needs to measure one workload, already cut down if the trial
 * is quick. The fields that do not apply are zero. */
struct assignment {
    const char *workload;
    long size;                   /* fib's n, queens, skynet's leaves, or the pointer tree's nodes */
    long answer;                 /* what that recursion must return */
    const struct uts_tree *tree; /* with its expected counts */
    struct job_load load;
};

struct gradient;
struct workload;

struct contestant {
    /* Called once, before anything else. May be NULL. */
    void (*start)(const struct trial *trial);

    /* Later calls use the other of two pools of the same size, which is made on first use. */
    void (*next_pool)(void);

    /* Fork/join. The recursions are called inside `enter`, if there is one. */
    void (*enter)(task_fn *root, void *arg);
    long (*fib)(int n);
    long (*queens)(struct board board);
    struct uts_count (*uts)(const struct uts_tree *tree, const struct uts_node *node);
    /* recursive.h describes these three. */
    long (*skynet)(long first, long count);
    long (*tree_sum)(const struct tree_node *node);
    uint64_t (*grain_tree)(unsigned depth, uint32_t leaf_steps, uint64_t seed);
    /* Run both calls, perhaps at once, and wait for them. */
    void (*join)(task_fn *a, void *a_arg, task_fn *b, void *b_arg);
    /* Spawn child(arg) `count` times, call parent(arg), and sync. */
    void (*fork_beside)(task_fn *child, unsigned count, task_fn *parent, void *arg);

    /* Loops over [0, count). */
    void (*loop)(size_t count, range_fn *body, void *arg);
    bool loops_cannot_nest;
    bool callers_share_loops; /* several threads may call `loop` at once */
    /* A loop that adds up what its body returns. */
    double (*sum)(size_t count, sum_fn *body, void *arg);
    /* For loops that inline their bodies, in place of those two: the start and a step of conjugate
     * gradient. Each gives the squared residual. */
    double (*gradient_start)(const struct gradient *gradient);
    double (*gradient_step)(const struct gradient *gradient, double residual);

    /* The sum of `in`, and its inclusive running sums, by the kernels where possible. */
    uint32_t (*reduce)(const uint32_t *in, size_t count);
    void (*scan)(const uint32_t *in, uint32_t *out, size_t count);
    void (*sort)(void *base, size_t count, size_t size, compare_fn *compare, void *arg);
    /* By their keys. */
    void (*sort_numbers)(struct elements all);
    void (*sort_records)(struct elements all);
    /* By a comparison that the compiler sees: of uint32_t, uint64_t or struct record16. */
    void (*sort_inlined)(struct elements all);

    /* All or none, as selection_kernels.h describes them. `counts` starts as zeros. */
    size_t (*filter)(const uint32_t *in, size_t count, uint32_t *out);
    size_t (*find)(const uint32_t *in, size_t count, uint32_t wanted);
    void (*histogram)(const uint32_t *in, size_t count, uint32_t *counts);

    /* Spawn task(&items[i]) for each item, and wait for them all. */
    void (*group)(job_fn *task, uint32_t *items, size_t count);

    /* A graph that visits each node after its predecessors. Serial code builds nothing, and its
     * `run_graph` is given the dag. */
    void *(*build_graph)(const struct dag *dag);
    void (*run_graph)(void *graph);
    void (*destroy_graph)(void *graph);
    /* Spawn a task for each node in turn, ordered only by its accesses, and wait for them all. */
    void (*dataflow)(const struct dag *dag);
    /* The same for task(i), which writes key i + distance and reads key i, for i in [0, count). */
    void (*run_ahead)(job_fn *task, size_t count, size_t distance);

    /* As flow_serially(). */
    uint64_t (*stream)(const struct flow *flow);
    /* As pipeline_serially(). */
    void (*pipeline)(struct pipeline *pipeline);

    /* Jobs. The calls that submit wait while the queue is full; `get` frees the future. */
    void (*execute)(job_fn *job, void *arg);
    void *(*submit)(job_fn *job, void *arg);
    /* In place of those two: up to MOST_JOBS_AT_ONCE calls of `job`. `futures` may be NULL. */
    void (*submit_all)(job_fn *job, void *const *args, unsigned count, void **futures);
    int (*get)(void *future);
    bool jobs_can_fork;  /* a job may call `fib`, without `enter`, and forks on the job's pool */
    bool thread_per_job; /* it gets shorter bursts, and its threads share one tally */

    /* For a pool in another language: become a process that measures `assignment` and reports as
     * runner.c does. It enters the workloads that match one of `foreign_workloads`, a list of
     * globs that ends with NULL. */
    void (*hand_over)(const struct trial *trial, const struct assignment *assignment);
    const char *const *foreign_workloads;

    /* Lists of further workloads, which need what only this program links. Ends with NULL. */
    const struct workload *const *own_workloads;

    /* If set, the whole measurement is made inside this call, after `start`. */
    void (*host)(task_fn *measurement, void *arg);
};

struct contestant this_contestant(void);

/* The size that cuts `count` items into at most `tiles` tiles. Long tiles are whole cache lines
 * of floats. */
static inline size_t tile_size(size_t count, size_t tiles)
{
    const size_t line = 16;
    size_t size = (count + tiles - 1) / tiles;
    return size < line ? size : (size + line - 1) / line * line;
}

static inline size_t tile_end(size_t begin, size_t size, size_t count)
{
    return count - begin < size ? count : begin + size;
}

#ifdef __cplusplus
}
#endif

#endif
