/* task_record.h: a task, and what a member and a region keep for running tasks. */
#pragma once

#include "openmp/icvs.h"
#include "parallel/tied/tied_record.h"

/* An explicit task's arguments follow it in its record, if they fit. */
struct task {
    struct tied_task tied;
    bool is_final;
    bool must_run;      /* even if it is cancelled, to destroy its copies or fulfil its event */
    bool owns_argument; /* which is too large to keep room for */
    struct icvs icvs;

    /* The record's, for arguments that do not fit. NULL until it has had such. */
    void *annex;
    size_t annex_size;
    struct task *next_with_annex;
};

struct taskgroup {
    struct tied_group tied;
    CACHE_ALIGNED struct reductions *reductions; /* or NULL */
    ATOMIC(bool) is_cancelled;
    bool is_for_workshare; /* and no taskgroup as far as the program knows */
    struct taskgroup *next_unused;
};

/* The private copies of one worksharing construct's task reductions. */
struct shared_copies;

/* Both last from one region to the next. */
struct member_tasks {
    struct tied_runner runner;
    struct taskgroup outermost; /* of all that descends from its implicit task */
    struct taskgroup *unused_groups;
    struct task *with_annex;
    struct shared_copies *copies; /* of the last such construct in this region, or NULL */
};

/* Ready when zeroed. */
struct region_tasks {
    struct circle circle;
    struct reductions *reductions; /* of the parallel construct itself, or NULL */
    ATOMIC(struct shared_copies *) copies;
};
