#include "openmp/allocator.h"

#include "openmp/routines.h"
#include "os/memory.h"

#define TRAIT_DEFAULT UINTPTR_MAX

static bool apply(struct allocator *allocator, struct allocator_trait trait)
{
    uintptr_t value = trait.value;
    bool is_default = value == TRAIT_DEFAULT;
    switch (trait.key) {
    case TRAIT_ALIGNMENT:
        allocator->alignment = is_default ? 1 : value;
        return is_power_of_two(allocator->alignment);
    case TRAIT_POOL_SIZE:
        allocator->pool_size = value; /* the default is NO_POOL */
        return true;
    case TRAIT_FALLBACK:
        allocator->fallback = is_default ? FALL_BACK_TO_DEFAULT : value;
        return is_default || (value >= FALL_BACK_TO_DEFAULT && value <= FALL_BACK_TO_ALLOCATOR);
    case TRAIT_FB_DATA:
        allocator->fallback_allocator = is_default ? NULL_ALLOCATOR : value;
        return true;
    case TRAIT_PINNED:
        allocator->is_pinned = value == VALUE_TRUE;
        return is_default || value <= VALUE_TRUE;
    case TRAIT_SYNC_HINT:
        return is_default || (value >= FIRST_SYNC_HINT && value < FIRST_ACCESS);
    case TRAIT_ACCESS:
        return is_default || (value >= FIRST_ACCESS && value < FALL_BACK_TO_DEFAULT);
    case TRAIT_PARTITION:
        return is_default || (value >= FIRST_PARTITION && value <= LAST_PARTITION);
    default:
        return false;
    }
}

uintptr_t omp_init_allocator(uintptr_t memspace, int count, const struct allocator_trait *traits)
{
    struct allocator wanted = {1, NO_POOL, .fallback = FALL_BACK_TO_DEFAULT};
    for (int i = 0; i < count; i++)
        if (!apply(&wanted, traits[i]))
            return NULL_ALLOCATOR;
    if (memspace > LAST_MEMSPACE ||
        (wanted.fallback == FALL_BACK_TO_ALLOCATOR && wanted.fallback_allocator == NULL_ALLOCATOR))
        return NULL_ALLOCATOR;
    struct allocator *allocator = memory_lines(sizeof *allocator);
    if (allocator)
        *allocator = wanted;
    return (uintptr_t)allocator;
}

void omp_destroy_allocator(uintptr_t handle)
{
    if (handle > LAST_PREDEFINED_ALLOCATOR)
        free((void *)handle);
}
