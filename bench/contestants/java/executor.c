/* executor.c: the JDK's ThreadPoolExecutor. */
#include "contestants/java/launch.h"

static void hand_over(const struct trial *trial, const struct assignment *assignment)
{
    launch_java("ThreadPoolExecutor", trial, assignment);
}

struct contestant this_contestant(void)
{
    static const char *const workloads[] = {"submit-*", "get-*", NULL};
    return (struct contestant){.hand_over = hand_over, .foreign_workloads = workloads};
}
