/* reduce.h: reductions and prefix scans, over fixed blocks.
 *
 * A loop folds each block into a slot, and the caller combines the slots. For a scan it leaves each
 * block's prefix in the slot as it goes, and the next loop writes the blocks. That loop divides
 * them as the first did, so each thread finds its blocks in its own cache.
 *
 * B1  The blocks follow from the range, the size of a value and the `block` option alone. Each is
 *     folded from the identity, and they are combined from left to right.
 * B2  Blocks are run a stripe at a time, as many as there are slots. By B1 the size of the stripe
 *     changes no result, so it is free to follow the threads and the memory that there are.
 */
#pragma once

#include "sched/sched.h"

#include <skua/reduce.h>

struct reduction {
    size_t begin;
    size_t end;
    const skua_reducer *reducer;
    void (*write)(size_t begin, size_t end, void *prefix, void *arg); /* only for a scan */
    void *arg;
    void *result;
    size_t block;
    size_t max_participants;
    uintptr_t cost_key; /* the program's function, if the reducer is the library's; or 0 */
};

/* SKUA_OK, or SKUA_NO_RESOURCES if there is no room for one block's slot. `sched` may be NULL. */
skua_status reduce_run(struct sched *sched, const struct reduction *reduction);
