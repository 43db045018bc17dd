/* allocator.h: the numbers by which <omp.h> names allocators and their traits. */
#pragma once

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
