/* The library's hints about cache lines, as calls to the simulator. */
#pragma once
#pragma GCC system_header

#include "../hints.h"

#define PREFETCH_WITH_DEFAULTS(address, writes, ...) simulated_prefetch(address, writes)
#define __builtin_prefetch(...) PREFETCH_WITH_DEFAULTS(__VA_ARGS__, 0, 0)
#define __builtin_ia32_pause() simulated_pause()

#include_next "os/cache.h"

/* This one is written in assembly. */
#define cache_claim(address) simulated_prefetch(address, 1)
