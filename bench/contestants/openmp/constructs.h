/* constructs.h: the workloads that only the OpenMP program has. */
#ifndef BENCH_CONSTRUCTS_H
#define BENCH_CONSTRUCTS_H

#include "harness/workload.h"

extern const struct workload construct_workloads[], copies_workloads[];

#endif
