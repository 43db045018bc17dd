/* adapters.h: FFTW and libjxl, on their own threads or, if ON_SKUA is 1, on the default pool. */
#ifndef BENCH_ADAPTERS_H
#define BENCH_ADAPTERS_H

#include "harness/support.h"
#include "harness/workload.h"

extern const struct workload fftw_workloads[], jxl_workloads[];

#endif
