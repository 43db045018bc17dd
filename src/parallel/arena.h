/* arena.h: many small allocations that never move, and are freed together. For one thread at a
 * time.
 */
#pragma once

#include "os/atomics.h"

/* Empty when zeroed. */
struct arena {
    unsigned char *next;
    size_t left;
    size_t total;
    void *newest_block;
};

bool arena_grow(struct arena *arena, size_t size);

/* NULL if memory has run out. Blocks begin on a cache line, and nothing is padded, so an arena
 * whose sizes are all multiples of an alignment keeps it. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    if (size > arena->left && !arena_grow(arena, size))
        return NULL;
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void arena_free(struct arena *arena);
