/* deques.h: for tests that put a deque just below the wrap of its indices. */
#ifndef SUPPORT_DEQUES_H
#define SUPPORT_DEQUES_H

#include "deque/deque.h"

/* It must be empty, and have no storage. */
static inline void start_deque_at(struct deque *deque, uint64_t index)
{
    deque->top = tagged(index, 0);
    deque->split = deque->own_split = deque->settled = index;
}

#endif
