/* Units carry no data, and the count of holders only says whether to look for any. So all is
 * relaxed, but for the cursor. A stale view can at worst send a thief away too soon. */
#include "parallel/gangs/gang_loop.h"

#include "os/barrier.h"
#include "parallel/grain.h"
#include "sync/spin.h"

#define NO_UNITS ((struct units){0, 0})

static bool is_empty(struct units units)
{
    return units.first == units.end;
}

static struct units units_of(const struct gang_taker *taker, struct range range)
{
    return (struct units){taker->origin + range.first, taker->origin + range.end};
}

static void count_as_holder(struct gang_taker *taker, bool is_holder)
{
    if (taker->is_holder != is_holder)
        FETCH_ADD(taker->loop->holders, is_holder ? 1 : UINT32_MAX, RELAXED);
    taker->is_holder = is_holder;
}

/* --- The size of a piece --- */

/* Waiting for the front does not count, or a crowd would draw less and less at a time. */
static void time_piece(struct gang_taker *taker, uint32_t size)
{
    taker->piece_size = size;
    taker->piece_start = rough_clock_now();
}

static void end_piece(struct gang_taker *taker)
{
    if (taker->piece_size > 0)
        taker->piece_ns = rough_clock_since(&taker->piece_start);
}

/* How long it takes all members to have a turn at the front, if that is more than `least_ns`. */
static int64_t round_ns(const struct gang_taker *taker, int64_t least_ns)
{
    int64_t round = taker->size * (int64_t)DRAW_NS;
    return round > least_ns ? round : least_ns;
}

/* Smaller pieces than the last would then cost more than they could even out. */
static bool was_negligible(const struct gang_taker *taker)
{
    return taker->piece_size > 0 && taker->piece_ns < round_ns(taker, NEGLIGIBLE_PIECE_NS);
}

/* `length` is what this member can expect to run yet. */
static uint32_t next_size(const struct gang_taker *taker, uint64_t length)
{
    if (taker->piece_size == 0)
        return 1;
    int64_t piece_ns = taker->is_guided
                           ? LONG_PIECE_NS
                           : ROUNDS_PER_PIECE * round_ns(taker, PIECE_NS / ROUNDS_PER_PIECE);
    struct grain grain = {(uint32_t)least(taker->piece_size * (size_t)PIECE_GROWTH, INT32_MAX),
                          (uint16_t)least((size_t)piece_ns, UINT16_MAX), false};
    return grain_next(grain, taker->piece_size, taker->piece_ns,
                      (uint32_t)least(length, UINT32_MAX));
}

/* --- A member's own share --- */

/* Before it takes a range from elsewhere. Were it to lose its CPU just then, thieves would
 * otherwise see nothing, and leave. hold() or empty_own() must follow. */
static void expect_range(struct gang_taker *taker)
{
    count_as_holder(taker, true);
    STORE(taker->own->range, RANGE_COMING, RELAXED);
}

static void empty_own(struct gang_taker *taker)
{
    if (taker->is_holder)
        STORE(taker->own->range, 0, RELAXED);
    count_as_holder(taker, false);
}

/* Open the hidden range. True if a thief has, past the unit that we were taking (GL2). */
static bool open_own(struct gang_taker *taker)
{
    struct range rest = taker->hidden;
    taker->hidden = (struct range){0};
    uint64_t found = LOAD(taker->own->range, RELAXED);
    while (range_in(found).first >= RANGE_ASKED)
        if (CAS(taker->own->range, found, range_word(rest), RELAXED))
            return false;
    return range_in(found).first != rest.first;
}

static struct units take_own(struct gang_taker *taker)
{
    uint32_t first = taker->hidden.first;
    if (taker->hidden.end != 0 && open_own(taker))
        return units_of(taker, (struct range){first, first + 1});
    uint32_t size = 0;
    for (uint64_t found = LOAD(taker->own->range, RELAXED);;) {
        struct range rest = range_in(found);
        if (range_length(rest) == 0)
            return NO_UNITS;
        if (size == 0)
            size = taker->is_guided ? next_size(taker, range_length(rest)) : 1;
        struct range piece = range_take_front(&rest, (uint32_t)least(size, range_length(rest)));
        if (CAS(taker->own->range, found, range_word(rest), RELAXED)) {
            if (taker->is_guided)
                time_piece(taker, range_length(piece));
            return units_of(taker, piece);
        }
    }
}

/* Put a range in our empty share, and take the first of it. Empty if thieves were quicker. */
static struct units hold(struct gang_taker *taker, struct range range, bool hides)
{
    if (!hides) {
        STORE(taker->own->range, range_word(range), RELAXED);
        return take_own(taker);
    }
    taker->hidden = (struct range){range.first + 1, range.end};
    STORE(taker->own->cursor, range.first + 1, RELEASE); /* release: pairs with force() */
    STORE(taker->own->range, range_word((struct range){RANGE_HIDDEN, range.end}), RELAXED);
    return units_of(taker, (struct range){range.first, range.first + 1});
}

void gang_loop_abandon(struct gang_taker *taker)
{
    taker->hidden = (struct range){0};
    empty_own(taker);
}

/* --- The front --- */

static uint64_t fair_part(const struct gang_taker *taker, uint64_t end)
{
    return (end - taker->drawn.end) / taker->size + 1;
}

static struct units draw_parts(struct gang_taker *taker, uint64_t end)
{
    uint64_t count = was_negligible(taker) ? taker->piece_size / fair_part(taker, end) + 1 : 1;
    expect_range(taker);
    return gang_loop_draw_parts(taker->loop, &taker->drawn, end, taker->size, (uint32_t)count);
}

static struct units draw_piece(struct gang_taker *taker, uint64_t end)
{
    end_piece(taker);
    uint64_t length = fair_part(taker, end);
    uint32_t size = was_negligible(taker) && length < taker->piece_size ? taker->piece_size
                                                                        : next_size(taker, length);
    if (size > 1)
        expect_range(taker);
    else
        empty_own(taker);
    uint64_t first = FETCH_ADD(taker->loop->front, size, RELAXED);
    struct units drawn = {least(first, end), least(first + size, end)};
    taker->drawn.end = drawn.end;
    if (end - drawn.end > taker->size)
        time_piece(taker, size);
    else
        taker->piece_size = 0;
    return drawn;
}

static struct units draw(struct gang_taker *taker)
{
    uint64_t end = taker->count - 1; /* GL3 */
    struct units drawn = taker->is_guided ? draw_parts(taker, end) : draw_piece(taker, end);
    if (drawn.end - drawn.first <= 1 || drawn.first < taker->origin) {
        empty_own(taker);
        if (taker->is_guided)
            taker->piece_size = 0; /* it has not been timed */
        return drawn;
    }
    struct range range = {(uint32_t)(drawn.first - taker->origin),
                          (uint32_t)(drawn.end - taker->origin)};
    return hold(taker, range, !taker->is_guided && barrier_available());
}

/* --- Thieves --- */

static struct gang_share *victim_at(const struct gang_taker *taker, uint32_t distance)
{
    return &taker->shares[((size_t)(taker->own - taker->shares) + distance) % taker->size];
}

static struct range steal_half(struct gang_taker *taker, struct gang_share *victim)
{
    for (uint64_t found = LOAD(victim->range, RELAXED);;) {
        struct range kept = range_in(found);
        if (kept.first >= kept.end) /* empty or hidden */
            return (struct range){0};
        struct range stolen = range_take_back(&kept, range_length(kept) / 2);
        expect_range(taker);
        if (CAS(victim->range, found, range_word(kept), RELAXED))
            return stolen;
        empty_own(taker);
    }
}

/* What a search has seen of hidden ranges. */
struct asking {
    struct gang_share *victim; /* one whose units are not yet within reach */
    uint32_t end;
    bool is_ours; /* we were the one to ask */
};

static void ask(struct gang_share *victim, struct asking *asking)
{
    uint64_t found = LOAD(victim->range, RELAXED);
    struct range range = range_in(found);
    if (range.first >= RANGE_ASKED && found != RANGE_COMING &&
        LOAD(victim->cursor, RELAXED) == range.end)
        return;
    if (range.first == range.end || asking->is_ours)
        return;
    uint64_t asked = range_word((struct range){RANGE_ASKED, range.end});
    bool is_ours = range.first == RANGE_HIDDEN && CAS(victim->range, found, asked, RELAXED);
    *asking = (struct asking){victim, range.end, is_ours};
}

/* False if the kernel refuses. */
static bool force(struct gang_share *victim, uint64_t asked)
{
    if (!barrier_all_threads())
        return false;
    /* acquire: if the cursor is that of a later range, the exchange then fails. */
    struct range rest = {LOAD(victim->cursor, ACQUIRE), range_in(asked).end};
    (void)CAS(victim->range, asked, range_word(rest), RELAXED);
    return true;
}

/* One fence will do, so the others leave it to whoever has asked, unless that one is stalled too.
 */
static bool await_answer(const struct asking *asking)
{
    uint64_t asked = range_word((struct range){RANGE_ASKED, asking->end});
    struct spin spin = spin_begin();
    for (; LOAD(asking->victim->range, RELAXED) == asked; spin_turn(&spin))
        if (asked != RANGE_COMING &&
            spin_exceeds(&spin, asking->is_ours ? ANSWER_NS : 16 * ANSWER_NS))
            return force(asking->victim, asked);
    return true;
}

static bool has_holders(const struct gang_taker *taker)
{
    return LOAD(taker->loop->holders, RELAXED) != 0;
}

/* The last pieces are short, so most loops end without a look at any share. */
static bool holders_are_slow(const struct gang_taker *taker)
{
    if (!has_holders(taker))
        return false;
    for (struct spin spin = spin_begin(); has_holders(taker); spin_turn(&spin))
        if (spin_exceeds(&spin, round_ns(taker, ANSWER_NS)))
            return true;
    return false;
}

static struct range steal(struct gang_taker *taker)
{
    empty_own(taker);
    if (!holders_are_slow(taker))
        return (struct range){0};
    for (;;) {
        struct asking asking = {0};
        for (uint32_t distance = 1; distance < taker->size; distance++) {
            struct range stolen = steal_half(taker, victim_at(taker, distance));
            if (range_length(stolen) > 0)
                return stolen;
            ask(victim_at(taker, distance), &asking);
        }
        if (!asking.victim || !await_answer(&asking))
            return (struct range){0};
    }
}

/* GL3 */
static struct units take_last(struct gang_taker *taker)
{
    taker->is_done = true;
    if (LOAD(taker->loop->is_last_taken, RELAXED) ||
        EXCHANGE(taker->loop->is_last_taken, true, RELAXED))
        return NO_UNITS;
    return (struct units){taker->count - 1, taker->count};
}

struct units gang_loop_take(struct gang_taker *taker)
{
    if (taker->is_done)
        return NO_UNITS;
    if (taker->is_guided)
        end_piece(taker);
    struct units units = taker->is_holder ? take_own(taker) : NO_UNITS;
    while (is_empty(units) && taker->drawn.end < taker->count - 1)
        units = draw(taker);
    while (is_empty(units)) {
        struct range stolen = steal(taker);
        if (range_length(stolen) == 0)
            return take_last(taker);
        taker->piece_size = 0; /* they are likely to cost more than ours did */
        units = hold(taker, stolen, false);
    }
    return units;
}
