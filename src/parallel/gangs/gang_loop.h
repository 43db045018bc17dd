/* gang_loop.h: how a gang's members divide a loop whose units may run in any order.
 *
 * Members draw pieces from the front, so units start nearly in order, and a loop that has its
 * costliest first finishes evenly. The clock sizes the pieces (grain.h): one unit if that takes
 * microseconds, and thousands if they are tiny. A member keeps its piece in its share, as a range
 * (range.h). Once the front is empty, members steal halves of each other's. So a costly unit holds
 * back no other.
 *
 * A compare-and-swap would cost more than a tiny unit. So a piece is at first hidden: its holder
 * takes a unit by storing its cursor, and then reading the range. A thief marks the range as asked.
 * The holder then opens it, and from there on both use compare-and-swap. If no answer comes, the
 * thief makes all threads execute a fence, reads the cursor, and opens the range itself.
 *
 * GL1  Each unit is taken once. After the fence, either the thief sees the cursor or the holder
 *      sees the mark. No two hidden ranges have the same end, so a late thief opens no other.
 * GL2  Only its holder moves the front of an open range, and so it can tell where that was opened.
 * GL3  Whoever takes the last unit takes no other afterwards. So that is kept back until there is
 *      nothing to steal.
 * GL4  A member never needs another to have arrived, or to answer. It waits only for the few steps
 *      in which a range is on its way to a share.
 */
#pragma once

#include "os/atomics.h"
#include "os/private_api.h"
#include "sched/teams/range.h"

#include <skua/port.h>

/* Ready when zeroed. */
struct gang_loop {
    ATOMIC(uint64_t) front;
    ATOMIC(uint32_t) holders; /* members whose shares may not be empty */
    ATOMIC(bool) is_last_taken;
};

/* Each member has one for each loop in flight. It is empty when zeroed, and when its loop ends. */
struct gang_share {
    CACHE_ALIGNED ATOMIC(uint64_t) range;
    ATOMIC(uint32_t) cursor;
};

/* A hidden range has one of these in place of its first unit. */
#define RANGE_HIDDEN UINT32_MAX
#define RANGE_ASKED (UINT32_MAX - 1)

/* The word of a share that is about to be filled. */
#define RANGE_COMING range_word((struct range){RANGE_ASKED, 0})

/* Only so many units, at a loop's end, pass through shares. A piece before them is taken whole. */
#ifndef MOST_SHARED_UNITS
#define MOST_SHARED_UNITS (UINT32_MAX - 2)
#endif

struct units {
    uint64_t first;
    uint64_t end;
};

/* The first so many parts of a guided loop, and the unit at which they end. */
struct parts {
    uint64_t count;
    uint64_t end;
};

/* A member's own view of the loop. */
struct gang_taker {
    struct range hidden; /* what it has yet to take of a hidden piece */
    uint64_t origin;     /* the unit that ranges count from */
    struct gang_share *own;

    struct gang_loop *loop;
    struct gang_share *shares;
    uint32_t size;
    uint64_t count;
    bool is_guided; /* it draws its fair part of what is left, and takes many units at a time */
    bool is_holder;
    bool is_done;
    struct parts drawn;  /* by all, as far as it knows. Only a guided loop counts them. */
    uint32_t piece_size; /* of the piece that is being timed, or 0 */
    int64_t piece_start;
    int64_t piece_ns; /* once it has ended */
};

static inline void gang_loop_join(struct gang_taker *taker, struct gang_loop *loop,
                                  struct gang_share *shares, uint32_t index, uint32_t size,
                                  uint64_t count, bool is_guided)
{
    taker->origin = count > MOST_SHARED_UNITS ? count - MOST_SHARED_UNITS : 0;
    taker->own = &shares[index];
    taker->loop = loop;
    taker->shares = shares;
    taker->size = size;
    taker->count = count;
    taker->is_guided = is_guided;
    taker->is_done = count == 0;
    taker->drawn = (struct parts){0, 0};
    taker->piece_size = 0;
}

/* Take a unit, which is not the last. If this fails, gang_loop_take() must follow. */
static inline bool gang_loop_take_hidden(struct gang_taker *taker, uint64_t *unit)
{
    struct range hidden = taker->hidden;
    if (hidden.first == hidden.end)
        return false;
    struct gang_share *own = taker->own;
    SKUA_PUBLISH_(own->cursor, hidden.first + 1); /* release: pairs with force() */
    SKUA_IN_ORDER_();
    if (range_in(SKUA_LOAD_(own->range)).first != RANGE_HIDDEN) /* relaxed: GL1 */
        return false;
    taker->hidden.first = hidden.first + 1;
    *unit = taker->origin + hidden.first;
    return true;
}

/* Empty once there are no more for this member. */
struct units gang_loop_take(struct gang_taker *taker) PRIVATE_API(gang_loop_take);

/* For a member that stops before that. What it holds is never run. */
void gang_loop_abandon(struct gang_taker *taker) PRIVATE_API(gang_loop_abandon);

/* For the only member of a forked child. What the others held is never run, nor waited for. */
static inline void gang_loop_forget_others(struct gang_taker *taker)
{
    for (uint32_t index = 0; index < taker->size; index++)
        if (&taker->shares[index] != taker->own)
            STORE(taker->shares[index].range, 0, RELAXED);
}

/* Draw `count` parts of the units before `end`. Each is one `size`th of what those before it have
 * left. The front counts parts, and each member works out where they lie, as a crowd would keep
 * failing to compare-and-swap it. relaxed: it publishes nothing. */
static inline struct units gang_loop_draw_parts(struct gang_loop *loop, struct parts *known,
                                                uint64_t end, uint32_t size, uint32_t count)
{
    uint64_t first_part = FETCH_ADD(loop->front, count, RELAXED);
    struct units drawn = {end, end};
    for (; known->count < first_part + count && known->end < end; known->count++) {
        if (known->count == first_part)
            drawn.first = known->end;
        known->end += (end - known->end - 1) / size + 1;
    }
    drawn.end = known->end;
    return drawn;
}
