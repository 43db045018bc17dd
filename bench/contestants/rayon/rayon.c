/* rayon.c: Rayon. The functions are in Rust, which thus need not know `struct contestant`. */
#include "harness/contestant.h"
#include "workloads/selection_kernels.h"

#include <assert.h>

/* harness.rs repeats these. */
static_assert(sizeof(struct board) == 12, "update Board");
static_assert(sizeof(struct uts_node) == 24, "update UtsNode");
static_assert(offsetof(struct uts_count, depth) == 16, "update UtsCount");
static_assert(sizeof(struct tree_node) == 3 * sizeof(void *), "update TreeNode");
static_assert(SKYNET_CHILDREN == 10, "update SKYNET_CHILDREN");
static_assert(TILES_PER_THREAD == 16, "update TILES_PER_THREAD");
static_assert(BINS == 256, "update BINS in selection.rs");

void rayon_start(unsigned threads);
void rayon_next_pool(void);
void rayon_enter(task_fn *root, void *arg);
void rayon_execute(job_fn *job, void *arg);

long rayon_fib(int n);
long rayon_queens(struct board board);
struct uts_count rayon_uts(const struct uts_tree *tree, const struct uts_node *node);
long rayon_skynet(long first, long count);
long rayon_tree_sum(const struct tree_node *node);
uint64_t rayon_grain_tree(unsigned depth, uint32_t leaf_steps, uint64_t seed);
void rayon_join(task_fn *a, void *a_arg, task_fn *b, void *b_arg);

void rayon_loop(size_t count, range_fn *body, void *arg);
uint32_t rayon_reduce(const uint32_t *in, size_t count);
void rayon_sort(void *base, size_t count, size_t size, compare_fn *compare, void *arg);
size_t rayon_filter(const uint32_t *in, size_t count, uint32_t *out);
size_t rayon_find(const uint32_t *in, size_t count, uint32_t wanted);
void rayon_histogram(const uint32_t *in, size_t count, uint32_t *counts);
void rayon_group(job_fn *task, uint32_t *items, size_t count);

/* A caller sleeps while the pool works for it, so all the threads are workers. */
static void start(const struct trial *trial)
{
    rayon_start(trial->threads);
}

/* A program that calls Rayon often runs inside the pool, to save waking it and being woken each
 * time. Only the workloads with short calls can tell. */
static const struct contestant on_worker = {
    .start = start,
    .host = rayon_enter,
    .tree_sum = rayon_tree_sum,
    .loop = rayon_loop,
    .reduce = rayon_reduce,
    .filter = rayon_filter,
    .find = rayon_find,
    .histogram = rayon_histogram,
    .sort = rayon_sort,
};

/* The build sets ON_WORKER. */
struct contestant this_contestant(void)
{
    if (ON_WORKER)
        return on_worker;
    return (struct contestant){
        .start = start,
        .next_pool = rayon_next_pool,
        .enter = rayon_enter,
        .fib = rayon_fib,
        .queens = rayon_queens,
        .uts = rayon_uts,
        .skynet = rayon_skynet,
        .tree_sum = rayon_tree_sum,
        .grain_tree = rayon_grain_tree,
        .join = rayon_join,
        .loop = rayon_loop,
        .callers_share_loops = true,
        .reduce = rayon_reduce,
        .filter = rayon_filter,
        .find = rayon_find,
        .histogram = rayon_histogram,
        .sort = rayon_sort,
        .group = rayon_group,
        .execute = rayon_execute,
        .jobs_can_fork = true,
    };
}
