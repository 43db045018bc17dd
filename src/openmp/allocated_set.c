/* allocated_set.c: which of Fortran's scalars have come from an OpenMP allocator.
 *
 * An array says so in its descriptor. For a scalar, gfortran 14 asks before it frees it.
 */
#include "openmp/abi.h"
#include "openmp/fatal.h"
#include "openmp/own_lock.h"

#include <search.h>

OWN_LOCK(set) /* guards the next */
static void *root;

static int compare(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

EXPORTED void GOMP_add_alloc(void *memory)
{
    lock_set();
    bool is_added = !memory || tsearch(memory, &root, compare);
    unlock_set();
    if (!is_added)
        fatal("out of memory, for the record of an allocation");
}

/* It also forgets the address, which the caller is about to free. */
EXPORTED bool GOMP_is_alloc(void *memory)
{
    lock_set();
    bool was_there = tdelete(memory, &root, compare);
    unlock_set();
    return was_there;
}
