/* parallel.c: the entry points of the parallel and barrier constructs. */
#include "openmp/abi.h"
#include "openmp/region.h"
#include "openmp/routines.h"

EXPORTED void GOMP_parallel(void (*fn)(void *), void *data, unsigned num_threads, unsigned flags)
{
    region_run(region_prepare(num_threads, flags), fn, data);
}

/* GCC before 4.9 calls the body itself, between these two. */
EXPORTED void GOMP_parallel_start(void (*fn)(void *), void *data, unsigned num_threads)
{
    region_start(region_prepare(num_threads, 0), fn, data);
}

EXPORTED void GOMP_parallel_end(void)
{
    region_end();
}

EXPORTED void GOMP_barrier(void)
{
    region_barrier(member_current());
}

EXPORTED bool GOMP_barrier_cancel(void)
{
    return region_barrier(member_current());
}

int omp_get_thread_num(void)
{
    return this_member ? (int)this_member->index : 0;
}

int omp_get_num_threads(void)
{
    return this_member ? (int)this_member->size : 1;
}
