/* roster.h: the contestants that the build knows, present or not. */
#ifndef BENCH_ROSTER_H
#define BENCH_ROSTER_H

#include "harness/workload.h"

#define SERIAL "serial"
#define SKUA "skua"

struct entrant {
    const char *name;
    const char *summary;
    const char *needs;   /* what to install if it is absent */
    const char *version; /* empty if unknown */
    bool built;
    char *program;   /* NULL if absent */
    char *workloads; /* the names of those that it enters, each between newlines */
};

/* Ends with an entry that has no name. */
extern struct entrant roster[];

/* Find the entrant's program beside our own, and ask what it enters. False if it is absent. */
bool summon(struct entrant *entrant, unsigned time_limit_s);

bool enters(const struct entrant *entrant, const struct workload *workload);

#endif
