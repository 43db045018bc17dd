/* binding.h: the places that a region's threads are bound to.
 *
 * Each member works out its own place from its leader's, and binds itself if it is elsewhere. The
 * workers of a pool are never bound: they serve in no gang while binding is on, and one that leads
 * a region stays where its pool has put it.
 */
#pragma once

#include "openmp/affinity_format.h"
#include "openmp/member.h"
#include "openmp/places.h"

/* Whether threads are ever bound. It is constant. */
static inline bool binding_is_on(void)
{
    return places.count > 0;
}

/* While the library loads: bind the caller to the first place, as libgomp does. Skua's pools still
 * get all of the process's CPUs (os/openmp_binding.h). */
void binding_place_initial_thread(void);

void binding_place_member(struct member *member);

/* -1 if it is not bound. */
int binding_place_of_caller(void);

/* On the member's own thread, before the region's body. */
static inline void binding_begin_member(struct member *member)
{
    if (__builtin_expect(binding_is_on(), 0))
        binding_place_member(member);
    if (__builtin_expect(settings.displays_affinity, 0))
        affinity_display_if_changed(member);
}
