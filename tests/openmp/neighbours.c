/* neighbours.c: a team beside processes that never give the CPU back before their slice ends. */
#include "harness.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BARRIERS = 500,
    SLICE_US = 2000
};

static atomic_int yields;

/* In place of the C library's. */
int sched_yield(void)
{
    yields++;
    return usleep(SLICE_US);
}

/* With more members than CPUs, each but the last would yield at each barrier. */
static void members_stop_yielding(void)
{
    int size = omp_get_num_procs() + 2;
#pragma omp parallel num_threads(size)
    for (int i = 0; i < BARRIERS; i++) {
#pragma omp barrier
    }
    if (yields == 0 || yields > size * BARRIERS / 4)
        FAIL("%d members yielded %d times in %d barriers", size, yields, BARRIERS);
}

int main(void)
{
    RUN(members_stop_yielding);
}
