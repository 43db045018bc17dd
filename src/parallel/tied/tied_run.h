/* tied_run.h: running a tied task, and telling those who wait for it. */
#pragma once

#include "os/cache.h"
#include "parallel/spawner.h"
#include "parallel/tied/tied_task.h"

/* The ordered children of one task. Its own thread's, but for the stripes and `detached`. */
struct tied_flow {
    struct finished_tasks finished[REPORT_STRIPES];
    struct spawner spawner;
    /* Those in flight that are detached, and so may end only once their parent has gone on.
     * relaxed: only the parent adds, and too high a count only keeps it from waiting. */
    ATOMIC(size_t) detached;
    bool has_written_all;   /* so each later task reads the key NULL */
    struct tied_flow *next; /* of the runner that has made it */
};

/* Another thread has had it last. Its lines can come side by side. */
static inline void tied_fetch_record(const struct tied_runner *runner, const void *record)
{
    for (size_t offset = 0; offset < runner->record_size; offset += CACHE_LINE)
        cache_claim((const char *)record + offset);
}

/* Run a task that has been taken from a deque, unless it turns out to be in line for a lock. */
void tied_run(struct tied_runner *runner, struct tied_task *task);

/* Run one that has been counted, and has its locks. */
void tied_run_counted(struct tied_runner *runner, struct tied_task *task);

/* A task that was counted has returned, and been fulfilled if need be. */
void tied_end(struct tied_runner *runner, struct tied_task *task);

/* The same for one that was not counted. */
void tied_end_uncounted(struct tied_runner *runner, struct tied_task *task);

/* A list of those that were added along with `task`, and have no predecessor left. */
void tied_pass_separators(struct tied_runner *runner, struct tied_task *task,
                          struct node *separators);

/* Pay all debts, and share what is ready. */
void tied_settle(struct tied_runner *runner);

/* All tasks of `task`'s flow have ended. */
void tied_rest_flow(struct tied_task *task);
