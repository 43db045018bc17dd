/* executor.h: the submit layer of one pool, on top of its scheduler. */
#ifndef SKUA_EXECUTOR_EXECUTOR_H
#define SKUA_EXECUTOR_EXECUTOR_H

#include "sched/sched.h"

struct executor {
    struct sched sched;
    skua_policy policy;
    ATOMIC(bool) terminated;
    struct doorbell termination;
    ATOMIC(int64_t) next_failure_report;
};

/* As sched_init(). */
bool executor_init(struct executor *executor, const skua_config *config, unsigned cpus);

/* Shut down, wait for the accepted jobs and free everything. The caller is outside the pool. */
void executor_destroy(struct executor *executor);

skua_status executor_execute(struct executor *executor, struct item job);

#endif
