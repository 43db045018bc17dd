/* memory.h: allocation. Everything here is released with free(). */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Its upper bits are the well mixed ones. */
static inline uint64_t hash_address(uintptr_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15);
}

/* Zeroed memory on cache lines of its own, or NULL. */
void *memory_lines(size_t size);
