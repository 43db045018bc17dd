/* trace_env.h: the timeline that SKUA_TRACE asks for. */
#pragma once

#include "os/private_api.h"

/* On the first call in each process, start it, unless one is being recorded. A fault is reported on
 * standard error, and errno is kept. */
void trace_follow_environment(void) PRIVATE_API(trace_follow_environment);
