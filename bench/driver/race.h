/* race.h: the rows of a run, from planning them to their medians. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "driver/options.h"
#include "driver/process.h"
#include "driver/roster.h"

#include <jansson.h>

/* One contestant on one workload at one thread count. */
struct row {
    const struct listing *workload;
    const struct entrant *entrant;
    unsigned threads;
    enum outcome outcome; /* a row that fails or times out is not run again */
    bool outclassed;      /* nor is one that is both slow and far behind */

    /* One of each for every finished round. */
    unsigned rounds;
    double *values;
    double *cpu_loads;      /* CPU time over wall time */
    double *round_trips_ns; /* of a cache line, just before the process */
    double *round_trips_after_ns;
    json_t *figures;  /* an array for each name */
    double elapsed_s; /* of all the processes together */
    double cpu_s;     /* of all the timed parts together */
    long peak_kib;
};

struct summary {
    double median;
    double min;
    double max;
    double cpu_load;
    /* How many times better: NAN where there is nothing to compare with. */
    double against_serial;
    double against_one_thread;
    double skua_against_this;
};

struct race {
    struct options options;
    struct row *rows; /* grouped by workload */
    size_t row_count;
    unsigned rounds_run;
};

bool selects(const struct list *globs, const char *name);

/* Fails if the options name something unknown, or leave nothing to run. */
void plan_race(struct race *race);
void run_race(struct race *race);

/* `row` must be OUTCOME_OK. */
struct summary summarize(const struct race *race, const struct row *row);

/* The median of an array in a row's `figures`. */
double figure_median(const json_t *values);

/* How many times better than `row` the best of its workload and thread count is. */
double times_behind_best(const struct race *race, const struct row *row);

#endif
