/* runner.c: the main function of every contestant's program.
 *
 *   PROGRAM                              describes the workloads that it knows, one a line
 *   PROGRAM WORKLOAD THREADS [--quick]   measures once, and prints "VALUE WALL_NS CPU_NS"
 *
 * Lines of "NAME\tVALUE" before the measurement are further figures.
 * A wrong result is described on standard error, and the exit status is 1.
 */
#include "harness/support.h"
#include "harness/workload.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

static bool enters(const struct contestant *contestant, const struct workload *workload)
{
    if (!contestant->hand_over)
        return !workload->method->suits || workload->method->suits(contestant);
    for (const char *const *glob = contestant->foreign_workloads; *glob; glob++)
        if (fnmatch(*glob, workload->name, 0) == 0)
            return workload->method->assign != NULL;
    return false;
}

/* driver/roster.c reads this. */
static void list_workloads(const struct contestant *contestant)
{
    const struct workload *workload;
    for (size_t i = 0; (workload = workload_at(contestant, i)); i++)
        printf("%d\t%s\t%s\t%s\t%s\t%d\t%u\n", enters(contestant, workload), workload->name,
               workload->family, workload->summary, workload->method->unit,
               workload->method->higher_is_better, workload->method->min_threads);
}

static const struct workload *find_workload(const struct contestant *contestant, const char *name)
{
    const struct workload *workload;
    for (size_t i = 0; (workload = workload_at(contestant, i)); i++)
        if (strcmp(workload->name, name) == 0 && enters(contestant, workload))
            return workload;
    fail("no workload '%s' for this contestant", name);
}

struct measurement {
    const struct contestant *contestant;
    const struct trial *trial;
    const struct workload *workload;
};

static void measure_and_report(void *arg)
{
    const struct measurement *measurement = arg;
    const struct workload *workload = measurement->workload;
    struct stopwatch started = stopwatch_start();
    struct sample sample =
        workload->method->measure(measurement->contestant, measurement->trial, workload->params);
    struct sample timed = sample.wall_ns > 0 ? sample : stopwatch_stop(started);
    printf("%.9g %" PRId64 " %" PRId64 "\n", sample.value, timed.wall_ns, timed.cpu_ns);
}

int main(int argc, char **argv)
{
    struct contestant contestant = this_contestant();
    if (argc == 1) {
        list_workloads(&contestant);
        return 0;
    }
    bool quick = argc == 4 && strcmp(argv[3], "--quick") == 0;
    if (argc != 3 && !quick)
        fail("usage: %s [WORKLOAD THREADS [--quick]]", argv[0]);

    /* A driver that is killed must not leave spinning workers behind. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    const struct workload *workload = find_workload(&contestant, argv[1]);
    const struct method *method = workload->method;
    struct trial trial = {parse_count("THREADS", argv[2], MAX_THREADS), !method->workers_only,
                          quick};
    if (trial.threads < method->min_threads)
        fail("%s needs at least %u threads", workload->name, method->min_threads);

    if (contestant.hand_over) {
        struct assignment assignment = method->assign(&trial, workload->params);
        assignment.workload = workload->name;
        contestant.hand_over(&trial, &assignment);
    }
    if (contestant.start)
        contestant.start(&trial);
    struct measurement measurement = {&contestant, &trial, workload};
    if (contestant.host)
        contestant.host(measure_and_report, &measurement);
    else
        measure_and_report(&measurement);
    return 0;
}
