/* report.h: a finished race, for people and for programs. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "driver/race.h"

#include <stdio.h>

void print_table(const struct race *race);

/* Closes `file`. */
void write_json(const struct race *race, char **argv, FILE *file);

#endif
