/* topology.h: which CPUs share a core, a cache, a socket or a NUMA node. */
#pragma once

#include "os/affinity.h"

enum topology_unit {
    UNIT_THREAD,
    UNIT_CORE,
    UNIT_LAST_CACHE,
    UNIT_NODE,
    UNIT_SOCKET
};

/* The CPUs in the same unit as `cpu`. Where the kernel does not say, it is alone. */
struct affinity topology_unit_of(unsigned cpu, enum topology_unit unit);
