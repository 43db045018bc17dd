/* launch.c: starts Main.java, with its settings as system properties. The build sets the paths JAVA
 * and CLASSES. */
#include "contestants/java/launch.h"

#include "harness/support.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

void launch_java(const char *pool, const struct trial *trial, const struct assignment *assignment)
{
    const struct job_load *load = &assignment->load;
    struct uts_tree tree = assignment->tree ? *assignment->tree : (struct uts_tree){0};
    char *arguments[] = {
        JAVA,
        "-XX:+UseParallelGC", /* the collector that is meant for throughput */
        "-Xms1g",             /* a heap that grew would take page faults while it is timed */
        "-Xmn64m",            /* and so would a young generation that the warm-up had not filled */
        "-Xss64m",            /* for the deep tree */
        format_text("-Dpool=%s", pool),
        format_text("-Dthreads=%u", trial->threads),
        format_text("-Dquick=%s", trial->quick ? "true" : "false"),
        format_text("-Dworkload=%s", assignment->workload),
        format_text("-Dsize=%ld", assignment->size),
        format_text("-Danswer=%ld", assignment->answer),
        format_text("-Djobs.capacity=%d", QUEUE_CAPACITY),
        format_text("-Djobs.producers=%u", load->producers),
        format_text("-Djobs.count=%u", load->jobs),
        format_text("-Djobs.ns=%u", load->job_ns),
        format_text("-Djobs.batch=%u", load->batch),
        format_text("-Duts.binomial=%s", tree.shape == UTS_BINOMIAL ? "true" : "false"),
        format_text("-Duts.seed=%" PRIu32, tree.seed),
        format_text("-Duts.branching=%" PRIu32, tree.branching),
        format_text("-Duts.depthLimit=%" PRIu32, tree.depth_limit),
        format_text("-Duts.fertility=%a", tree.fertility),
        format_text("-Duts.litter=%" PRIu32, tree.litter),
        format_text("-Duts.nodes=%" PRIu64, tree.expected.nodes),
        format_text("-Duts.leaves=%" PRIu64, tree.expected.leaves),
        format_text("-Duts.depth=%" PRIu32, tree.expected.depth),
        "-classpath",
        CLASSES,
        "Main",
        NULL,
    };
    execv(JAVA, arguments);
    err(EXIT_FAILURE, "cannot run %s", JAVA);
}
