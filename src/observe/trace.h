/* trace.h: the timeline's file. The rest is in skua/trace.h. */
#pragma once

#include <skua/base.h>

/* skua_trace_start(), on a file that owned_file_claim() grants. */
skua_status trace_start_claiming(const char *path, uint64_t version);

/* Write what has been recorded, if anything is. A fault is reported on standard error, once. */
void trace_write_out(void);
