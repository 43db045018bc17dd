/* allocator.h: an allocator, and the numbers by which <omp.h> names it and its traits.
 *
 * It has an alignment, a budget, pinning and a fallback. Its other traits are hints, which are
 * checked and then ignored.
 */
#pragma once

#include "os/atomics.h"

#define NO_POOL SIZE_MAX

/* Any other handle is the address of a record. */
enum {
    NULL_ALLOCATOR,
    DEFAULT_ALLOCATOR,
    LAST_PREDEFINED_ALLOCATOR = 8,
    LAST_MEMSPACE = 4
};

enum trait_key {
    TRAIT_SYNC_HINT = 1,
    TRAIT_ALIGNMENT,
    TRAIT_ACCESS,
    TRAIT_POOL_SIZE,
    TRAIT_FALLBACK,
    TRAIT_FB_DATA,
    TRAIT_PINNED,
    TRAIT_PARTITION
};

/* The values of each trait lie together. */
enum trait_value {
    VALUE_FALSE,
    VALUE_TRUE,
    FIRST_SYNC_HINT = 3,
    FIRST_ACCESS = 7,
    FALL_BACK_TO_DEFAULT = 11,
    FALL_BACK_TO_NULL,
    FALL_BACK_TO_ABORT,
    FALL_BACK_TO_ALLOCATOR,
    FIRST_PARTITION,
    LAST_PARTITION = 18
};

struct allocator {
    size_t alignment;
    size_t pool_size;
    ATOMIC(size_t) used; /* of the pool. relaxed: it publishes nothing */
    uintptr_t fallback;  /* a trait_value */
    uintptr_t fallback_allocator;
    bool is_pinned;
};

static inline bool is_power_of_two(size_t number)
{
    return number > 0 && (number & (number - 1)) == 0;
}
