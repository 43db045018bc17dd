/* race.h: time a library on its own threads and on Skua, turn about. */
#ifndef BENCH_ADAPTERS_RACE_H
#define BENCH_ADAPTERS_RACE_H

#include <stdbool.h>

struct race {
    const char *name;
    void (*step)(bool on_skua, void *arg);
    void *arg;
};

/* Print a line with the median time of each side, and the median and quartiles of their ratio. */
void race_run(struct race race);

/* Each runs a library's races, with `threads` threads on both sides. */
void race_fftw(unsigned threads);
void race_jxl(unsigned threads);

#endif
