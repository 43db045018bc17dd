/* binding.h: the places that a region's threads are bound to. */
#pragma once

#include "openmp/member.h"

/* Whether threads are ever bound. It is constant. */
static inline bool binding_is_on(void)
{
    return false;
}

/* On the member's own thread, before the region's body. */
static inline void binding_begin_member(struct member *member)
{
    (void)member;
}
