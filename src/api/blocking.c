/* blocking.c: blocking regions, which hand over to sched/. */
#include "sched/workers/blocking.h"
#include "os/guard.h"

#include <assert.h>
#include <skua/sizing.h>

int skua_blocking(int (*fn)(void *), void *arg)
{
    assert(fn && "skua_blocking: fn is NULL");
    int code;
    GUARDED(code = blocking_run(fn, arg));
    return code;
}
