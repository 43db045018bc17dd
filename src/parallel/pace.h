/* pace.h: the sizes of one thread's pieces, for a body that may pay something once for each call.
 *
 * If that price exceeds what a piece aims at, shortening the pieces only multiplies it, until each
 * is a single unit. Costly units look the same, so a piece of a very different size is tried now
 * and then. A body whose time hardly depends on the size gets pieces that dwarf its price.
 */
#pragma once

#include "parallel/grain.h"

/* Zero, before the first piece. */
struct pace {
    uint32_t pieces;
    uint32_t size;      /* of the last piece */
    int64_t elapsed_ns; /* likewise */
    int64_t call_ns;    /* the least that a piece has taken, since one of a single unit; or 0 */
};

static inline void pace_note(struct pace *pace, uint32_t size, int64_t elapsed_ns)
{
    pace->pieces++;
    pace->size = size;
    pace->elapsed_ns = elapsed_ns > 0 ? elapsed_ns : 1;
    if (pace->call_ns == 0 ? size == 1 : pace->elapsed_ns < pace->call_ns)
        pace->call_ns = pace->elapsed_ns;
}

/* Whether a call takes too much of a piece, and less than half of that is a unit's. */
static inline bool pace_has_costly_calls(const struct pace *pace, struct grain grain)
{
    return pace->call_ns * PIECE_TO_CALL > grain.piece_ns &&
           pace->size > 2 * pace->elapsed_ns / pace->call_ns;
}

/* Trials grow ever rarer, and there is none near the end of a range, where it could save little. */
static inline bool pace_is_due_for_trial(const struct pace *pace, uint32_t length)
{
    return pace->pieces >= PIECE_TO_CALL && (pace->pieces & (pace->pieces - 1)) == 0 &&
           length / PIECES_PER_SHARE > pace->size;
}

/* `length` is what is left, and is not 0. */
static inline uint32_t pace_next(const struct pace *pace, struct grain grain, uint32_t length)
{
    if (pace->size == 0)
        return grain_first(grain, length);
    if (pace_has_costly_calls(pace, grain)) {
        int64_t in_calls = pace->elapsed_ns / pace->call_ns;
        uint32_t most =
            in_calls == 1 ? length : length / 2 + 1; /* half is for a thief, if it pays */
        return (uint32_t)least((uint64_t)((int64_t)pace->size * PIECE_TO_CALL / in_calls) + 1,
                               most);
    }
    if (pace_is_due_for_trial(pace, length))
        return pace->size == 1 ? PIECE_TO_CALL : 1;
    return grain_next(grain, pace->size, pace->elapsed_ns, length);
}
