/* tasks.h: fork/join and dataflow with OpenMP tasks. */
#ifndef BENCH_OPENMP_TASKS_H
#define BENCH_OPENMP_TASKS_H

#include "contestants/recursions.h"

static unsigned threads;

static void start(const struct trial *trial)
{
    threads = trial->threads;
}

static void enter(task_fn *root, void *arg)
{
#pragma omp parallel num_threads(threads) default(none) firstprivate(root, arg)
#pragma omp single
    root(arg);
}

/* A taskwait covers all children of the current task. The direct call is therefore an undeferred
 * task: otherwise its waits would also cover the siblings that were spawned before it. */
FORK_INLINE void call_and_wait(task_fn *fn, void *arg)
{
#pragma omp task if (0) default(none) firstprivate(fn, arg)
    fn(arg);
#pragma omp taskwait
}

FORK_INLINE void spawn(task_fn *fn, void *arg)
{
#pragma omp task default(none) firstprivate(fn, arg)
    fn(arg);
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    spawn(fn, spawned);
    call_and_wait(fn, called);
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    for (size_t i = 0; i < count - 1; i++)
        spawn(fn, args + i * size);
    call_and_wait(fn, args + (count - 1) * size);
}

static void spawn_nodes(void *arg)
{
    const struct dag *dag = arg;
    for (size_t i = 0; i < dag->count; i++) {
        struct dag_node *node = &dag->nodes[i];
        /* clang-format off */
#pragma omp task default(none) firstprivate(dag, node) \
    depend(iterator(uint32_t r = 0 : node->read_count), in : *dag_item(dag, node->reads[r])) \
    depend(inout : *dag_item(dag, node->written))
        dag->visit(node);
        /* clang-format on */
    }
}

static void dataflow(const struct dag *dag)
{
    enter(spawn_nodes, (void *)dag);
}

static struct contestant with_tasks(void)
{
    return with_recursions(
        (struct contestant){.start = start, .enter = enter, .dataflow = dataflow});
}

#endif
