/* A program that uses both OpenMP and Skua, or with -DLATE one that loads such a module. Its one
 * argument is the number of CPUs that a worker should have. */
#include <dlfcn.h>
#include <sched.h>
#include <skua.h>
#include <stdio.h>
#include <stdlib.h>

int cpus_of_worker(void);

static int count_own_cpus(void *count)
{
    cpu_set_t cpus;
    int status = sched_getaffinity(0, sizeof cpus, &cpus);
    *(int *)count = CPU_COUNT(&cpus);
    return status;
}

#ifndef LATE
int cpus_of_worker(void)
{
    int count = 0;
    if (skua_execute(NULL, count_own_cpus, &count) != SKUA_OK ||
        skua_await_idle(NULL, SKUA_FOREVER) != SKUA_OK)
        return 0;
    return count;
}
#endif

int main(int argc, char **argv)
{
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;

    int own = 0;
    if (argc < 2 || threads == 0 || count_own_cpus(&own) != 0 || own != 1)
        return 2; /* OpenMP has bound nothing */
#ifdef LATE
    int count = ((int (*)(void))dlsym(dlopen(argv[2], RTLD_NOW), "cpus_of_worker"))();
#else
    int count = cpus_of_worker();
#endif
    printf("a worker has %d CPUs, and should have %s\n", count, argv[1]);
    return count != strtol(argv[1], NULL, 10);
}
