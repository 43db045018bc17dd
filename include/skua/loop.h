/** @file skua/loop.h
 * Parallel loops.
 */
#ifndef SKUA_LOOP_H
#define SKUA_LOOP_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Call @p body on pieces that cover [@p begin, @p end) exactly once, and wait for them all.
 *
 * The caller starts at once, at the lowest index, and idle workers share what is left. Pieces may
 * run one after another, so they must not wait for each other. An empty or reversed range does
 * nothing. @p body must not be NULL.
 *
 * Threads: any. Loops nest.
 * Ordering: the caller's earlier writes are visible to @p body, and its writes afterwards.
 */
SKUA_API void skua_for(skua_pool *pool, size_t begin, size_t end,
                       void (*body)(size_t begin, size_t end, void *arg), void *arg);

SKUA_END_

#endif
