/* readout.h: a snapshot, as a table for people. */
#pragma once

#include "observe/stats.h"

void readout_write(const struct snapshot *snapshot, FILE *out);
