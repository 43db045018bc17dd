#include "driver/roster.h"

#include "bench_config.h"
#include "driver/process.h"
#include "harness/support.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entrant roster[] = {BENCH_ROSTER, {0}};

static char *program_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        fail("cannot find the contestants: /proc/self/exe: %s", strerror(errno));
    char *path = format_text("%s/run-%s", dirname(self), name);
    free(self);
    return path;
}

bool summon(struct entrant *entrant, unsigned time_limit_s)
{
    char *program = program_path(entrant->name);
    if (!entrant->built || access(program, X_OK) != 0) {
        free(program);
        return false;
    }
    struct process process;
    run_process(&process, (char *[]){program, NULL}, time_limit_s);
    if (process.outcome != OUTCOME_OK)
        fail("%s did not list its workloads; rebuild it", program);
    entrant->program = program;
    entrant->workloads = format_text("\n%s", process.output);
    return true;
}

bool enters(const struct entrant *entrant, const struct workload *workload)
{
    if (!entrant->program)
        return false;
    char *line = format_text("\n%s\n", workload->name);
    bool found = strstr(entrant->workloads, line) != NULL;
    free(line);
    return found;
}
