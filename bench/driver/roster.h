/* roster.h: the contestants that the build knows, present or not, and their workloads. */
#ifndef BENCH_ROSTER_H
#define BENCH_ROSTER_H

#include "harness/timing.h"

#define SERIAL "serial"
#define SKUA "skua"

/* A workload, as a contestant's program describes it. */
struct listing {
    const char *name;
    const char *family;
    const char *summary;
    const char *unit;
    bool higher_is_better;
    unsigned min_threads;
};

struct entrant {
    const char *name;
    const char *summary;
    const char *needs;   /* what to install if it is absent */
    const char *version; /* empty if unknown */
    bool built;
    char *program;   /* NULL if absent */
    char *workloads; /* its program's list, after a newline */
};

/* Ends with an entry that has no name. */
extern struct entrant roster[];

/* Find the entrant's program beside our own, and ask what it enters. False if it is absent. */
bool summon(struct entrant *entrant, unsigned time_limit_s);

bool enters(const struct entrant *entrant, const struct listing *workload);

/* The workloads of all who have been summoned. NULL past the last one. */
const struct listing *catalogue_at(size_t index);

#endif
