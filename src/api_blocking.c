/* api_blocking.c: blocking regions, which hand over to sched/. */
#include "os/guard.h"
#include "sched/blocking.h"

#include <assert.h>
#include <skua/sizing.h>

int skua_blocking(int (*fn)(void *), void *arg)
{
    assert(fn && "skua_blocking: fn is NULL");
    int code;
    GUARDED(code = blocking_run(fn, arg));
    return code;
}
