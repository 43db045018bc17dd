/* task_record.h: a task, and what a member and a region keep for running tasks. */
#pragma once

#include "openmp/icvs.h"

struct task {
    struct icvs icvs;
};

/* Ready when zeroed, as is the next. Both last from one region to the next. */
struct member_tasks {
    char unused;
};

struct region_tasks {
    char unused;
};
