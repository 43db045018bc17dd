/* skua_require.h: no benchmark expects a call to be refused. */
#ifndef BENCH_SKUA_REQUIRE_H
#define BENCH_SKUA_REQUIRE_H

#include "harness/support.h"

#include <skua.h>

static inline void require(const char *call, skua_status status)
{
    if (status != SKUA_OK)
        fail("%s: %s", call, skua_strerror(status));
}

#endif
