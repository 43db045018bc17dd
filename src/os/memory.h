/* memory.h: allocation. Everything here is released with free(). */
#pragma once

#include "os/private_api.h"

#include <stdalign.h>
#include <stdbool.h>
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
void *memory_lines(size_t size) PRIVATE_API(memory_lines);

/* The same for `count` things of a size that is not 0. */
static inline void *memory_array(size_t count, size_t size)
{
    return count <= PTRDIFF_MAX / size ? memory_lines(count * size) : NULL;
}

/* Memory that is written once through and soon freed. It is not zeroed. */
struct scratch {
    char *bytes; /* the start of a cache line */
    void *block; /* to be freed */
};

bool scratch_take(struct scratch *scratch, size_t size);

/* Replace a scratch that has room for `had` things of a size that is not 0, and nothing to free,
 * with one for `wanted` or as many as can be had. Returns for how many it then has room. */
size_t scratch_grow(struct scratch *scratch, size_t had, size_t wanted, size_t size);

static inline size_t aligned_for_any_type(size_t size)
{
    return (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}
