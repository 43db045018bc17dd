/* gang_run.h: one call of the program's on a gang, whose members work inside the pool. */
#pragma once

#include "parallel/gangs/gang_record.h"

#include <skua/gang.h>

/* False, with no member started, if the threads or memory cannot be had. */
bool gang_run(struct gangs *gangs, size_t size, void (*fn)(skua_gang *, size_t, void *), void *arg);
