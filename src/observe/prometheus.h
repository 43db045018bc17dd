/* prometheus.h: snapshots, in Prometheus's text format. */
#ifndef SKUA_OBSERVE_PROMETHEUS_H
#define SKUA_OBSERVE_PROMETHEUS_H

#include "observe/stats.h"

/* False, with nothing written, if two pools would have the same label. */
bool prometheus_write(struct snapshot *snapshots, size_t count, FILE *out);

#endif
