/* barrier.h: a fence that one thread executes on behalf of all the others. */
#pragma once

#include <stdbool.h>

/* Ask the kernel for membarrier. Call it before the others; calling it again is cheap. */
void barrier_setup(void);

/* False once the kernel has refused. */
bool barrier_available(void);

/* Make every thread of the process execute a full fence before this returns, unless it returns
 * false. It interrupts each one that is running, so it must stay rare. */
bool barrier_all_threads(void);
