/* shares.h: how a team divides a range, and learns that all of it is done, with no cache line that
 * all its members write (P16).
 *
 * Each participant has a share, on a line of its own. The first few are homes: each begins with an
 * equal part of the range. Its holder takes pieces from the front, and a thief moves the back half
 * to another share. Both are a compare-and-swap, so a share can be split while its holder is deep
 * in a body. One that has work but no holder is vacant, and is taken whole.
 *
 * H1  A share's state, and its range while that is empty, carry the number of the team's use. A
 * home with an older number is vacant and has its whole part. So the owner starts a loop without
 *     writing any share but its own.
 * H2  A share is open while it is vacant or held, or has an open child. The homes form a fixed
 *     tree, and any other share that opens becomes a child of its thief's victim. Whoever closes a
 *     share tells its parent, so the loop is done when the owner's share, the root, closes.
 * H3  Only a thread that keeps a share open changes a range or reads the team's work. Others just
 *     peek, in a read section, and what they decide for a use that has ended fails.
 * H4  Whoever moves work to another share, or leaves one vacant, calls team_announce(). Whoever
 *     frees a share calls team_note_free_share().
 *
 * This is the termination detection of Dijkstra and Scholten (1980). Nothing here waits.
 */
#pragma once

#include "sched/teams/range.h"
#include "sched/teams/team_record.h"

#define MOST_SHARES UINT16_MAX

struct share {
    CACHE_ALIGNED ATOMIC(uint64_t) state;
    ATOMIC(uint64_t) range;      /* a value that recurs is the same work, so ABA does no harm */
    ATOMIC(uint32_t) parent;     /* written by whoever first holds it once it is open */
    ATOMIC(uint64_t) units_done; /* for a loop that reports its progress */
};

struct share_array {
    struct retired retired;
    uint32_t capacity;
    uint64_t first_use;
    struct share each[];
};

/* One use of a team's shares. */
struct shares {
    struct victim *owner;
    struct team *team;
    struct share_array *array;
    uint64_t word; /* the team's */
};

/* A share in the hands of its holder. */
struct participation {
    struct shares shares;
    uint32_t index;
    bool has_stolen; /* its range has come from another share (H4) */
    int64_t busy_ns; /* for the holder to fill in */
};

static inline uint32_t shares_homes(const struct shares *shares)
{
    return (uint32_t)team_helpers(shares->word);
}

/* No share beyond these has been held. */
uint32_t shares_in_use(const struct shares *shares);

/* Whether they may all be held. The loop then shows no work. */
bool shares_may_be_full(const struct shares *shares);

/* --- The owner --- */

/* Make sure that a closed team has `count` shares. False if memory has run out. */
bool shares_provide(struct team *team, uint32_t count, struct reaper *reaper);

/* Zero each `units_done` of a closed team. */
void shares_clear_progress(struct team *team);

struct share_plan {
    struct range range;
    uint32_t opening; /* the size of the owner's first piece */
    uint32_t homes;
    uint32_t most_participants;
    bool is_limited; /* more threads than it has homes are not likely to help */
    const void *soon_read[2];
};

/* Begin a use, as the holder of home 0 and of its first piece. team_announce() must follow. */
struct participation shares_open(struct team *team, void *work, const struct share_plan *plan,
                                 struct range *piece);

bool shares_are_done(const struct shares *shares);

/* Hold the root again, with work from `victim`. False if there was none. */
bool shares_rejoin(struct participation *owner, uint32_t victim);

/* --- Anyone, in a read section --- */

/* `word` has TEAM_HAS_SHARES. */
struct shares shares_view(struct victim *owner, struct team *team, uint64_t word);

/* What a share has for a newcomer: the length of its range, or else this. */
#define SHARE_VACANT UINT64_MAX

uint64_t share_peek(const struct shares *shares, uint32_t index);

/* A share that a thief could hold, `preferred` if that is one; or 0. It is below `limit`, which is
 * not 0. */
uint32_t shares_find_free(const struct shares *shares, uint32_t preferred, size_t limit);

/* Whether a newcomer would find work. */
bool shares_show_work(const struct shares *shares);

/* Start to fetch all that a helper is going to read, which would otherwise come a line at a time.
 */
void shares_prefetch(const struct shares *shares);

/* Take a vacant share. */
bool share_take(const struct shares *shares, uint32_t index, struct participation *taken);

/* Take the free share `index`, with half of the range of `victim`. */
bool share_split(const struct shares *shares, uint32_t victim, uint32_t index,
                 struct participation *taken);

/* --- A holder --- */

static inline struct share *share_at(const struct shares *shares, uint32_t index)
{
    return &shares->array->each[index];
}

struct range shares_home_part(const struct shares *shares, uint32_t index);

/* The range that the word `found` stands for (H1). */
static inline struct range share_range(const struct shares *shares, uint32_t index, uint64_t found)
{
    struct range range = range_in(found);
    bool is_untouched =
        range_length(range) == 0 && range.first != (uint32_t)(shares->word / TEAM_USE);
    return is_untouched && index < shares_homes(shares) ? shares_home_part(shares, index) : range;
}

static inline uint64_t share_range_word(const struct shares *shares, struct range range)
{
    if (range_length(range) == 0)
        range.first = range.end = (uint32_t)(shares->word / TEAM_USE);
    return range_word(range);
}

/* Take a piece from the front, whose size is what size_for() makes of the length that is left. It
 * is empty if the share is. seq_cst: see shares.c. */
static inline struct range share_take_piece(const struct participation *holder,
                                            uint32_t (*size_for)(uint32_t length, void *arg),
                                            void *arg)
{
    struct share *share = share_at(&holder->shares, holder->index);
    for (uint64_t found = LOAD(share->range, SEQ_CST);;) {
        struct range range = share_range(&holder->shares, holder->index, found);
        if (range_length(range) == 0)
            return range;
        struct range piece = range_take_front(&range, size_for(range_length(range), arg));
        if (CAS(share->range, found, share_range_word(&holder->shares, range), SEQ_CST))
            return piece;
    }
}

/* The owner may leave as soon as the root has closed, so a helper needs a read section for these.
 */

/* Give up a share that is empty. True if the loop is done. */
bool share_release(const struct shares *shares, uint32_t index);

/* Give up one that is not, but keep it open until share_detach(). */
void share_vacate(const struct shares *shares, uint32_t index);
void share_detach(const struct shares *shares, uint32_t index);
