/* prometheus.h: snapshots, in Prometheus's text format. */
#pragma once

#include "observe/stats.h"

/* As text_finish(); or, with nothing written, SKUA_NO_RESOURCES, or SKUA_INVALID if two pools would
 * have the same label. */
skua_status prometheus_write(struct snapshot *snapshots, size_t count, FILE *out);
