#include "parallel/loop.h"

#include "os/cache.h"
#include "os/clock.h"
#include "parallel/grain.h"
#include "sched/span.h"
#include "sched/steal/join.h"
#include "sched/teams/team.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

/* Long pieces end on multiples of this, so that vector code meets aligned data and neighbours
 * write different cache lines. */
#define ALIGNMENT 64U

/* A range counts in units, so that both ends fit in a word. A unit is `grain` items, or more in a
 * range of over 2^32; the last one takes the remainder too. */
struct range {
    uint32_t first;
    uint32_t end;
};

/* Every access to `range` is seq_cst, as T1 asks. A value that recurs is the same unclaimed range,
 * so ABA does no harm. A participant is all zero between loops. */
struct participant {
    CACHE_ALIGNED ATOMIC(uint64_t) range;
    ATOMIC(bool) taken;
    ATOMIC(uint64_t) units_done;
    int64_t busy_ns;
};

struct loop {
    CACHE_ALIGNED struct loop_spec spec; /* apart from the caller's stack, which it keeps writing */
    size_t unit;
    uint32_t units;
    struct auto_grain auto_grain;
    uint32_t opening;  /* the size of the caller's first piece, until it is run */
    struct team *team; /* NULL if the caller is alone */
    struct participant *participants;
    size_t participant_count;
    ATOMIC(size_t) arrivals; /* of participants, the caller's included */
    ATOMIC(int) code;
    int64_t progress_due;
};

static uint64_t pack(uint32_t first, uint32_t end)
{
    return first == end ? 0 : (uint64_t)end << 32 | first;
}

static struct range unpack(uint64_t word)
{
    return (struct range){(uint32_t)word, (uint32_t)(word >> 32)};
}

static size_t participants_used(struct loop *loop)
{
    /* seq_cst: pairs with take_participant(), so that a thief sees every participant that has a
     * range. */
    size_t arrivals = LOAD(loop->arrivals, SEQ_CST);
    return arrivals < loop->participant_count ? arrivals : loop->participant_count;
}

/* `size` units into `range`, or a little less to be aligned. */
static uint32_t cut(struct range range, uint32_t size)
{
    uint32_t point = range.first + size;
    return size >= 2 * ALIGNMENT && point != range.end ? point - point % ALIGNMENT : point;
}

/* Take up to `size` units from the front of our own range. Near the end of the range, leave
 * half for a thief, so that everyone finishes together. */
static inline bool take_piece(const struct loop *loop, struct participant *participant,
                              uint32_t size, struct range *piece)
{
    uint64_t word = LOAD(participant->range, SEQ_CST);
    while (word) {
        struct range range = unpack(word);
        uint32_t left = range.end - range.first;
        uint32_t fair =
            left <= loop->auto_grain.shortest + loop->auto_grain.shortest / 2 ? left : left / 2;
        uint32_t end = cut(range, size < fair ? size : fair);
        if (CAS(participant->range, word, pack(end, range.end), SEQ_CST)) {
            *piece = (struct range){range.first, end};
            return true;
        }
    }
    return false;
}

/* About the middle of `range`: if there is one nearby, a half, quarter or eighth of the whole loop.
 * A loop that runs again then divides at the same points, and its data stays in the same caches. */
static uint32_t middle_of(const struct loop *loop, struct range range)
{
    uint32_t length = range.end - range.first;
    uint32_t middle = range.first + length / 2;
    for (struct range part = {0, loop->units}; part.end - part.first > length / 2 && length > 1;) {
        uint32_t point = cut(part, (part.end - part.first) / 2);
        if ((point > middle ? point - middle : middle - point) < length / 8)
            return point;
        if (point > middle)
            part.end = point;
        else
            part.first = point;
        if (part.end - part.first < 2)
            break;
    }
    return cut(range, length / 2);
}

/* Move the back half of another participant's range into our own, which is empty. */
static bool steal_half(struct loop *loop, size_t thief)
{
    size_t used = participants_used(loop);
    for (size_t i = 1; i < used; i++) {
        struct participant *victim = &loop->participants[(thief + used - i) % used];
        uint64_t word = LOAD(victim->range, SEQ_CST);
        while (word) {
            struct range range = unpack(word);
            uint32_t middle = middle_of(loop, range);
            if (CAS(victim->range, word, pack(range.first, middle), SEQ_CST)) {
                STORE(loop->participants[thief].range, pack(middle, range.end), SEQ_CST);
                team_advertise(loop->team);
                return true;
            }
        }
    }
    return false;
}

static bool refill(struct loop *loop, size_t number)
{
    if (!loop->team || !team_is_wanted(loop->team))
        return false;
    if (steal_half(loop, number))
        return true;
    team_withdraw(loop->team);
    return steal_half(loop, number);
}

static void end_early(struct loop *loop, int code)
{
    /* relaxed, here and for every load: the caller reads it after the team has finished. */
    int none = 0;
    if (code != 0)
        CAS(loop->code, none, code, RELAXED);
}

static void call_body(struct loop *loop, size_t begin, size_t end, size_t number)
{
    const struct loop_spec *spec = &loop->spec;
    if (spec->body)
        end_early(loop, spec->body(begin, end, number, spec->arg));
    else
        spec->plain_body(begin, end, spec->arg);
}

static inline void run_piece(struct loop *loop, size_t number, struct range piece)
{
    const struct loop_spec *spec = &loop->spec;
    size_t begin = spec->begin + piece.first * loop->unit;
    size_t end = piece.end == loop->units ? spec->end : spec->begin + piece.end * loop->unit;
    call_body(loop, begin, end, number);

    /* relaxed: only the participant's holder writes it, and progress need not be exact. */
    struct participant *participant = &loop->participants[number];
    STORE(participant->units_done,
          LOAD(participant->units_done, RELAXED) + (piece.end - piece.first), RELAXED);
}

static void report_progress(struct loop *loop, int64_t now)
{
    const struct loop_spec *spec = &loop->spec;
    if (now < loop->progress_due)
        return;
    loop->progress_due = now + PROGRESS_INTERVAL;
    size_t units = 0;
    for (size_t i = participants_used(loop); i-- > 0;)
        units += LOAD(loop->participants[i].units_done, RELAXED);
    size_t total = spec->end - spec->begin;
    if (LOAD(loop->code, RELAXED) == 0)
        end_early(loop, spec->options.progress(units == loop->units ? total : units * loop->unit,
                                               total, spec->progress_arg));
}

/* Run `piece`, which may be empty, and then more, sized by the clock, until none is left. */
static void participate(struct loop *loop, size_t number, struct range piece)
{
    struct participant *participant = &loop->participants[number];
    uint32_t size = 1;
    do {
        int64_t start = clock_now();
        while (piece.end != 0 || take_piece(loop, participant, size, &piece)) {
            if (LOAD(loop->code, RELAXED) != 0)
                STORE(participant->range, 0, SEQ_CST);
            else
                run_piece(loop, number, piece);
            int64_t now = clock_now();
            size = grain_next(&loop->auto_grain, piece.end - piece.first, now - start);
            participant->busy_ns += now - start;
            start = now;
            piece.end = 0;
            if (number == 0)
                report_progress(loop, now);
            else if (team_is_called_away(loop->team))
                return; /* WANTED is set, or whoever cleared it takes what we leave (T1) */
        }
    } while (refill(loop, number));
}

/* Each arrival has a participant of its own to try first, until they have all been used. The team
 * admits no more helpers than there are participants. */
static size_t take_participant(struct loop *loop)
{
    size_t index = FETCH_ADD(loop->arrivals, 1, SEQ_CST);
    if (index >= loop->participant_count)
        index = 1 + index % (loop->participant_count - 1);
    /* seq_cst: if our participant has gone to a later arrival, participants_used() covers them all.
     * It also pairs with help(), for the scratch space that goes with a participant index. */
    while (EXCHANGE(loop->participants[index].taken, true, SEQ_CST))
        index = index + 1 < loop->participant_count ? index + 1 : 1;
    return index;
}

static void help(void *work)
{
    struct loop *loop = work;
    cache_fetch(loop->spec.arg, 2 * CACHE_LINE); /* a body reads it first; let it come meanwhile */
    size_t index = take_participant(loop);
    participate(loop, index, (struct range){0});
    STORE(loop->participants[index].taken, false, RELEASE);
}

/* A loop that should be over in a moment gets a few large pieces, for as long as nobody joins. */
static void run_brief(struct loop *loop, struct range piece)
{
    int64_t start = loop->auto_grain.timed ? clock_now() : 0;
    do
        run_piece(loop, 0, piece);
    while (LOAD(loop->arrivals, RELAXED) == 1 && LOAD(loop->code, RELAXED) == 0 &&
           take_piece(loop, loop->participants, loop->auto_grain.longest, &piece));
    if (loop->auto_grain.timed)
        loop->participants->busy_ns += clock_now() - start;
}

static void own_share(struct loop *loop)
{
    struct range piece = {0, loop->opening};
    loop->opening = 0;
    if (loop->auto_grain.brief && piece.end != 0) {
        run_brief(loop, piece);
        piece.end = 0;
    }
    if (loop->spec.options.progress)
        report_progress(loop, clock_now());
    if (piece.end != 0 || LOAD(loop->participants->range, SEQ_CST) || refill(loop, 0))
        participate(loop, 0, piece);
}

static void run_alone(void *work)
{
    struct loop *loop = work;
    if (!loop->spec.options.progress) {
        call_body(loop, loop->spec.begin, loop->spec.end, 0);
        return;
    }
    struct participant participant = {.range = pack(0, loop->units)};
    loop->auto_grain = grain_for(loop->spec.identity, loop->units, 1);
    loop->participants = &participant;
    participate(loop, 0, (struct range){0});
    loop->participants = NULL;
}

static void run_in_team(struct loop *loop)
{
    loop->auto_grain = grain_for(loop->spec.identity, loop->units, loop->participant_count);
    loop->participants = team_storage(loop->team);
    team_delay(loop->team, loop->auto_grain.delay_ns);
    loop->auto_grain.brief &= !loop->spec.options.progress;
    /* The lowest index is the caller's, however long the wake-up below may take. */
    loop->opening =
        loop->auto_grain.brief ? cut((struct range){0, loop->units}, loop->auto_grain.longest) : 1;
    /* relaxed: nobody can join before the advertisement, which publishes it. */
    STORE(loop->participants->range, pack(loop->opening, loop->units), RELAXED);
    team_advertise(loop->team);

    struct span span = span_begin(team_sched(loop->team), ACTIVITY_TEAM, 0);
    do {
        struct sealed_frame turn;
        team_begin_turn(loop->team, &turn);
        own_share(loop);
        team_end_turn(loop->team, &turn);
    } while (!join_team(loop->team, loop->progress_due));
    span_end(span);

    int64_t busy_ns = 0;
    for (size_t i = participants_used(loop); i-- > 0;) {
        busy_ns += loop->participants[i].busy_ns;
        loop->participants[i].busy_ns = 0;
        STORE(loop->participants[i].units_done, 0, RELAXED);
    }
    team_close(loop->team);
    if (busy_ns > 0 && LOAD(loop->code, RELAXED) == 0)
        grain_learn(&loop->auto_grain, loop->spec.identity, loop->units, busy_ns);
}

size_t loop_participants(struct sched *sched, size_t max_participants)
{
    size_t width = sched ? default_size_for_loop(sched) : 1;
    return max_participants - 1 < width ? max_participants : width; /* 0 wraps round */
}

static void divide_into_units(struct loop *loop)
{
    size_t items = loop->spec.end - loop->spec.begin;
    size_t unit = (items >> 32) + 1;
    loop->unit = unit > loop->spec.options.grain ? unit : loop->spec.options.grain;
    size_t units = loop->unit == 1 ? items : items / loop->unit;
    loop->units = units > 0 ? (uint32_t)units : 1;
}

int loop_run(struct sched *sched, const struct loop_spec *spec)
{
    if (spec->begin >= spec->end)
        return 0;
    struct loop loop; /* field by field: clearing it would cost a brief loop a tenth more */
    loop.spec = *spec;
    loop.team = NULL;
    loop.progress_due = NEVER;
    STORE(loop.arrivals, 1, RELAXED);
    STORE(loop.code, 0, RELAXED);
    divide_into_units(&loop);
    size_t participants = loop_participants(sched, loop.spec.options.max_participants);
    loop.participant_count = participants < loop.units ? participants : loop.units;
    if (spec->options.progress)
        loop.progress_due = clock_now() + PROGRESS_INTERVAL;

    if (loop.participant_count > 1)
        loop.team = team_open(sched, loop.participant_count - 1,
                              loop.participant_count * sizeof(struct participant), help, &loop);
    if (loop.team)
        run_in_team(&loop);
    else
        visit_run(sched, run_alone, &loop);
    return LOAD(loop.code, RELAXED);
}
