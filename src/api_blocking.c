/* api_blocking.c: blocking regions, which hand over to sched/. */
#include "sched/blocking.h"

#include <assert.h>
#include <skua/sizing.h>

int skua_blocking(int (*fn)(void *), void *arg)
{
    assert(fn && "skua_blocking: fn is NULL");
    return blocking_run(fn, arg);
}
