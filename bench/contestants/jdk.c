/* jdk.c: starts Executor.java on a load. The build sets the paths JAVA and JAR. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

static void hand_over(const struct trial *trial, const struct assignment *assignment)
{
    const struct job_load *load = &assignment->load;
    execl(JAVA, JAVA, "-jar", JAR, format_text("%u", trial->threads),
          format_text("%d", QUEUE_CAPACITY), format_text("%u", load->producers),
          format_text("%u", load->jobs), format_text("%u", load->job_ns),
          format_text("%u", load->batch), trial->quick ? "true" : "false", (char *)NULL);
    err(EXIT_FAILURE, "cannot run %s", JAVA);
}

struct contestant this_contestant(void)
{
    static const char *const workloads[] = {"submit-*", "get-*", NULL};
    return (struct contestant){.hand_over = hand_over, .foreign_workloads = workloads};
}
