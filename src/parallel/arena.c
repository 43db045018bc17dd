#include "parallel/arena.h"

#include <stdlib.h>

#define FIRST_BLOCK_BYTES 1024

bool arena_grow(struct arena *arena, size_t size)
{
    size_t capacity = arena->total + FIRST_BLOCK_BYTES;
    if (capacity < size)
        capacity = size;
    void **block = malloc(sizeof *block + CACHE_LINE + capacity);
    if (!block)
        return false;
    *block = arena->newest_block;
    unsigned char *start = (unsigned char *)(block + 1);
    *arena = (struct arena){start + (0 - (uintptr_t)start) % CACHE_LINE, capacity,
                            arena->total + capacity, block};
    return true;
}

void arena_free(struct arena *arena)
{
    for (void **block; (block = arena->newest_block); free(block))
        arena->newest_block = *block;
    *arena = (struct arena){0};
}
