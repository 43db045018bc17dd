/* binding_record.h: where a member is bound. */
#pragma once

#include <stdint.h>

/* Numbers in the list of places. It is set only if binding is on. */
struct member_binding {
    uint32_t first; /* of its partition, which the regions that it leads are confined to */
    uint32_t count;
    uint32_t place;
};

/* What decides the places of a region's members. */
struct arrangement {
    struct member_binding leader;
    uint32_t size;
    uint32_t policy;
};
