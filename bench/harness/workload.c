#include "harness/workload.h"

static const struct workload *const lists[] = {
    fork_join_workloads, array_workloads,      uneven_workloads,  sum_workloads,  sort_workloads,
    group_workloads,     throughput_workloads, latency_workloads, idle_workloads, NULL,
};

const struct workload *workload_at(size_t index)
{
    for (const struct workload *const *list = lists; *list; list++)
        for (const struct workload *workload = *list; workload->name; workload++)
            if (index-- == 0)
                return workload;
    return NULL;
}
