/* readout.h: a snapshot, as a table for people. */
#ifndef SKUA_OBSERVE_READOUT_H
#define SKUA_OBSERVE_READOUT_H

#include "observe/stats.h"

void readout_write(const struct snapshot *snapshot, FILE *out);

#endif
