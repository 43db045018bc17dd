/* options.h: the command line of skua-bench. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "driver/weather.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_LIST_ITEMS = 256,
    MAX_ROUNDS = 1000
};

/* The items of a comma-separated list. */
struct list {
    char *items[MAX_LIST_ITEMS];
    size_t count;
};

struct options {
    struct list workloads; /* globs */
    struct list contestants;
    unsigned threads[MAX_LIST_ITEMS]; /* without repeats */
    size_t thread_counts;
    enum weather weather;
    unsigned rounds;
    unsigned time_limit_s; /* for one process */
    unsigned budget_s;     /* start no round that would end later than this; 0 for no limit */
    const char *json_path; /* may be NULL */
    bool quick;
    bool list;
};

/* Ends the process after --help, or on a bad argument. */
void parse_options(struct options *options, int argc, char **argv);

#endif
