/* process.h: telling a forked child from its parent. */
#ifndef SKUA_OS_PROCESS_H
#define SKUA_OS_PROCESS_H

#include <stdbool.h>

/* How many forks lie between the process that loaded Skua and this one. Written only in a new
 * child, while it has one thread. */
extern unsigned process_generation;

#endif
