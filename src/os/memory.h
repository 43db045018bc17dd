/* memory.h: allocation. Everything here is released with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Zeroed memory on cache lines of its own, or NULL. */
void *memory_lines(size_t size);
