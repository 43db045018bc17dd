#include "harness/workload.h"

#include "harness/support.h"

static const struct workload *const common_lists[] = {
    fork_join_workloads,  matmul_workloads,     mergesort_workloads, sort_element_workloads,
    array_workloads,      uneven_workloads,     stencil_workloads,   row_workloads,
    solver_workloads,     sum_workloads,        selection_workloads, sort_workloads,
    group_workloads,      dependency_workloads, cholesky_workloads,  run_ahead_workloads,
    throughput_workloads, latency_workloads,    sharing_workloads,   grain_workloads,
    idle_workloads,       stream_workloads,     pipeline_workloads,  NULL,
};

static const struct workload *count_down(const struct workload *const *lists, size_t *index)
{
    for (; lists && *lists; lists++)
        for (const struct workload *workload = *lists; workload->name; workload++)
            if ((*index)-- == 0)
                return workload;
    return NULL;
}

const struct workload *workload_at(const struct contestant *contestant, size_t index)
{
    const struct workload *common = count_down(common_lists, &index);
    return common ? common : count_down(contestant->own_workloads, &index);
}

void run_forks(void *forks)
{
    const struct forks *call = forks;
    if (call->contestant->enter)
        call->contestant->enter(call->root, call->arg);
    else
        call->root(call->arg);
}

struct sample time_forks(const struct contestant *contestant, const struct trial *trial,
                         task_fn *root, void *arg, int64_t unit_ns)
{
    return time_steps(trial, run_forks, &(struct forks){contestant, root, arg}, unit_ns);
}

void check_fib(const struct contestant *contestant, int n, long answer)
{
    long result = contestant->fib(n);
    if (result != answer)
        fail("fib(%d) gave %ld, not %ld", n, result, answer);
}
