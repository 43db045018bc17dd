#include "driver/roster.h"

#include "bench_config.h"
#include "driver/process.h"
#include "harness/support.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_WORKLOADS 1024
#define FIELDS 7

struct entrant roster[] = {BENCH_ROSTER, {0}};

static struct listing catalogue[MOST_WORKLOADS];
static size_t catalogue_length;

const struct listing *catalogue_at(size_t index)
{
    return index < catalogue_length ? &catalogue[index] : NULL;
}

/* One line from list_workloads() in harness/runner.c. */
static void add_to_catalogue(char *line)
{
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, "\t")))
            fail("a contestant has described a workload badly; rebuild it");
    for (size_t i = 0; i < catalogue_length; i++)
        if (strcmp(catalogue[i].name, fields[1]) == 0)
            return;
    if (catalogue_length == MOST_WORKLOADS)
        fail("there are more than %d workloads", MOST_WORKLOADS);
    catalogue[catalogue_length++] = (struct listing){format_text("%s", fields[1]),
                                                     format_text("%s", fields[2]),
                                                     format_text("%s", fields[3]),
                                                     format_text("%s", fields[4]),
                                                     *fields[5] == '1',
                                                     (unsigned)strtoul(fields[6], NULL, 10)};
}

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
    for (char *rest = process.output; rest && *rest;)
        add_to_catalogue(strsep(&rest, "\n"));
    return true;
}

bool enters(const struct entrant *entrant, const struct listing *workload)
{
    if (!entrant->program)
        return false;
    char *line = format_text("\n1\t%s\t", workload->name);
    bool found = strstr(entrant->workloads, line) != NULL;
    free(line);
    return found;
}
