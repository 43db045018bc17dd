/* report.h: how runners tell spawners which ordered tasks have finished. */
#pragma once

#include "parallel/participant.h"
#include "sync/spin.h"

/* The ordered tasks that have finished, as their runners report them to the spawners. Runners tend
 * to run out of work together, so a group has several of these. */
#ifndef REPORT_STRIPES
#define REPORT_STRIPES 8
#endif
struct finished_tasks {
    CACHE_ALIGNED ATOMIC(struct node *) list;
    ATOMIC(uint64_t) count;
    ATOMIC(int64_t) work_ns;
};

/* What a runner has finished, and not yet reported. Empty when zeroed. */
struct report {
    struct node *newest;
    struct node *oldest;
    unsigned weight;
    int64_t work_ns;
};

/* True if the report is then due. */
static inline bool report_add(struct report *report, struct node *node, unsigned weight)
{
    if (report->weight == 0)
        report->oldest = node;
    else
        node->next = report->newest;
    report->newest = node;
    report->weight += weight;
    return report->weight >= TASKS_PER_REPORT;
}

/* One that is not empty. The caller then wakes any spawner that waits. */
static inline void report_send(struct report *report, struct finished_tasks *stripes)
{
    struct finished_tasks *finished = &stripes[gap_random() % REPORT_STRIPES];
    /* release: pairs with the spawner that takes the list, and reuses the records. */
    struct node *older = NULL;
    do
        report->oldest->next = older;
    while (!CAS(finished->list, older, report->newest, RELEASE));
    FETCH_ADD(finished->work_ns, report->work_ns, RELAXED); /* relaxed: a hint */
    /* seq_cst: pairs with reported_weight(), for the tasks' writes and the decision to sleep. */
    FETCH_ADD(finished->count, report->weight, SEQ_CST);
    report->weight = 0;
    report->work_ns = 0;
}

static inline uint64_t reported_weight(struct finished_tasks *stripes)
{
    uint64_t count = 0;
    for (size_t i = 0; i < REPORT_STRIPES; i++)
        count += LOAD(stripes[i].count, SEQ_CST); /* pairs with report_send() */
    return count;
}
