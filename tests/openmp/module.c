/* module.c: a module that brings OpenMP into a host, tests/hostile/unload.c, and is unloaded. */
#include "support/check.h"
#include "support/threads.h"

#include <stdatomic.h>

void plugin_work(void)
{
    atomic_int arrivals = 0;
#pragma omp parallel num_threads(5)
    {
        arrivals++;
#pragma omp barrier
        CHECK(arrivals == 5 && thread_count_named("skua-") >= 4);
    }
}
