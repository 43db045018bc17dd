/* tasks.c: OpenMP's tasks, on whichever runtime is linked. */
#include "contestants/openmp/tasks.h"

struct contestant this_contestant(void)
{
    return with_tasks();
}
