#include "typed_shared.h"

long count_leaves(const int depth)
{
    if (depth == 0)
        return 1;
    SKUA_SPAWN(left, count_leaves, depth - 1);
    long right = count_leaves(depth - 1);
    return SKUA_SYNC(left) + right;
}

void mark_begun(bool *__restrict has_begun)
{
    __atomic_store_n(has_begun, true, __ATOMIC_RELAXED);
}
