/* tied_wait.h: what a runner does while one of its tasks waits. */
#pragma once

#include "parallel/tied/tied_run.h"

struct tied_wait {
    struct tied_runner *runner;
    struct tied_task *task;
    /* It loads with seq_cst, and whoever makes it true wakes the runner. */
    bool (*is_over)(struct tied_wait *wait);
    void *subject;
    bool runs_any; /* task, and not just descendants (TT1) */
};

/* Run tasks until the wait is over. */
void tied_wait(struct tied_wait *wait);

/* The same, but false as soon as there is no task to be had. */
bool tied_work_towards(struct tied_wait *wait);

/* If tasks have been put off, and the stack has since unwound: run what `task` has in the deque. */
void tied_catch_up(struct tied_runner *runner, struct tied_task *task);

size_t tied_width(const struct tied_runner *runner);
