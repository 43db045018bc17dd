/* permute.h: moving large elements to their places, in parallel and in place.
 *
 * Following a cycle of the permutation is serial, and each step waits for a cache miss. So a few
 * elements, the anchors, are set aside, which cuts the cycles into chains that share no element. A
 * thread follows several chains in turn, so that their misses overlap. The cycles that have no
 * anchor are short, and each is turned by whoever has its lowest place.
 */
#pragma once

#include <stddef.h>

/* Bring the element at sources[i] to place i. Overwrites `sources`. It takes 1/128 of the array as
 * scratch memory, and is slower without. */
void permute(char *items, size_t count, size_t size, char **sources);
