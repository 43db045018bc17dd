#include "parallel/shared_loop.h"

#include "parallel/cuts.h"
#include "parallel/pace.h"
#include "sched/span.h"
#include "sched/steal/home.h"
#include "sched/steal/join.h"
#include "sched/teams/team.h"
#include "sched/workers/wake.h"
#include "sync/spin.h"

/* What the team knows. It is apart from the rest of the caller's stack, which keeps changing. */
struct shared_loop {
    CACHE_ALIGNED struct loop_spec spec;
    struct units units;
    struct grain grain;
    ATOMIC(int) code; /* relaxed, as is the next: the caller reads it once the team is done */
    ATOMIC(int64_t) overrun_ns; /* in pieces that took far too long */
    struct stop_scope stop_scope;
};

/* --- Any participant --- */

static void end_early(struct shared_loop *shared, int code)
{
    int none = 0;
    if (code != 0 && CAS(shared->code, none, code, RELAXED))
        stop_raise(&shared->stop_scope.stop);
}

/* A participant's way through its share. */
struct cursor {
    struct shared_loop *shared;
    struct participation *participation;
    struct range piece; /* the next, or empty */
    int64_t start;
    struct pace pace;
};

/* Once the loop has ended, all that is left is taken at once, and skipped. */
static uint32_t next_size(uint32_t length, void *arg)
{
    const struct cursor *cursor = arg;
    if (LOAD(cursor->shared->code, RELAXED) != 0)
        return length;
    return pace_next(&cursor->pace, cursor->shared->grain, length);
}

static inline void advance(struct cursor *cursor)
{
    cursor->piece = share_take_piece(cursor->participation, next_size, cursor);
}

static struct cursor begin_share(struct shared_loop *shared, struct participation *participation)
{
    struct cursor cursor = {shared, participation, .piece = {0}};
    advance(&cursor);
    if (participation->has_stolen && share_peek(&participation->shares, participation->index) != 0)
        team_announce(participation->shares.team); /* H4 */
    cursor.start = rough_clock_now();
    return cursor;
}

static inline void run_piece(struct cursor *cursor)
{
    struct shared_loop *shared = cursor->shared;
    struct participation *participation = cursor->participation;
    uint32_t size = range_length(cursor->piece);
    if (LOAD(shared->code, RELAXED) == 0)
        end_early(shared, loop_run_piece(&shared->spec, shared->units, cursor->piece,
                                         participation->index));
    if (shared->spec.options.progress) /* relaxed: it need not be exact */
        FETCH_ADD(share_at(&participation->shares, participation->index)->units_done, size,
                  RELAXED);
    int64_t elapsed_ns = rough_clock_since(&cursor->start);
    pace_note(&cursor->pace, size, elapsed_ns);
    participation->busy_ns += elapsed_ns;
    if (grain_has_overrun(shared->grain, size, elapsed_ns))
        FETCH_ADD(shared->overrun_ns, elapsed_ns, RELAXED);
}

static void help(void *arg)
{
    struct participation *participation = arg;
    struct team *team = participation->shares.team;
    struct cursor cursor = begin_share(team_work(team), participation);
    for (; range_length(cursor.piece) > 0; advance(&cursor)) {
        run_piece(&cursor);
        if (team_is_called_away(team))
            return;
    }
}

/* --- The caller, in a team --- */

struct owner {
    struct loop *loop;
    struct shared_loop *shared;
    struct participation participation;
    uint32_t victim; /* the share that it looked at last */
    uint32_t units_done;
    int64_t busy_ns;
};

static void report_team_progress(struct owner *owner)
{
    if (!loop_is_due_to_report(owner->loop))
        return;
    const struct shares *shares = &owner->participation.shares;
    uint64_t units_done = owner->loop->done_alone;
    for (uint32_t i = shares_in_use(shares); i-- > 0;)
        units_done += LOAD(share_at(shares, i)->units_done, RELAXED);
    if (LOAD(owner->shared->code, RELAXED) == 0)
        end_early(owner->shared, loop_report(owner->loop, units_done));
    else
        owner->loop->progress_due = NEVER;
}

/* Progress is reported between turns, where a fiber may switch. */
static void run_own_share(struct owner *owner, struct cursor cursor)
{
    struct team *team = owner->participation.shares.team;
    while (range_length(cursor.piece) > 0) {
        struct sealed_frame turn;
        team_begin_turn(team, &turn);
        do {
            owner->units_done += range_length(cursor.piece);
            run_piece(&cursor);
            advance(&cursor);
        } while (range_length(cursor.piece) > 0 && !loop_is_due_to_report(owner->loop));
        team_end_turn(team, &turn);
        report_team_progress(owner);
    }
    share_release(&owner->participation.shares, 0);
    owner->busy_ns += owner->participation.busy_ns;
}

/* Whether the loop is done, or `victim` has work. Shares are tried in order, so a caller that gets
 * no help goes straight through the range. */
static bool needs_owner(void *arg)
{
    struct owner *owner = arg;
    const struct shares *shares = &owner->participation.shares;
    uint32_t count = shares_in_use(shares);
    for (uint32_t i = 0; i < count && !shares_are_done(shares); i++) {
        if (share_peek(shares, owner->victim) != 0)
            return true;
        owner->victim = owner->victim + 1 < count ? owner->victim + 1 : 0;
    }
    return shares_are_done(shares);
}

static void await_even_end(const struct owner *owner)
{
    const struct shares *shares = &owner->participation.shares;
    if (shares_are_done(shares))
        return;
    int64_t patience_ns = home_patience(&owner->participation);
    if (patience_ns > sched_spin_ns(owner->loop->sched))
        patience_ns = sched_spin_ns(owner->loop->sched);
    for (struct spin spin = spin_begin();
         !shares_are_done(shares) && !spin_exceeds(&spin, patience_ns);)
        spin_turn(&spin);
}

static void work_until_done(struct owner *owner, struct range opening)
{
    struct participation *participation = &owner->participation;
    struct shares shares = participation->shares;
    run_own_share(
        owner, (struct cursor){owner->shared, participation, opening, .start = rough_clock_now()});
    if (!owner->loop->was_deserted)
        await_even_end(owner);
    while (!shares_are_done(&shares)) {
        join_team_until(shares.team, needs_owner, owner, owner->loop->progress_due);
        if (share_peek(&shares, owner->victim) != 0) {
            bool has_work = shares_rejoin(participation, owner->victim);
            team_note_free_share(&shares);
            if (has_work)
                run_own_share(owner, begin_share(owner->shared, participation));
        }
        report_team_progress(owner);
    }
}

/* Adding up every thread's time would slow the loop's end. But each has been busy for about as long
 * as the caller, unless it came late or a piece overran. */
static int64_t work_of_all(const struct owner *owner, uint32_t units, int64_t overrun_ns)
{
    uint64_t threads = least((uint64_t)units * 16 / (owner->units_done > 0 ? owner->units_done : 1),
                             16 * (size_t)shares_in_use(&owner->participation.shares));
    int64_t work_ns = owner->busy_ns * (int64_t)threads / 16;
    return work_ns > overrun_ns ? work_ns : overrun_ns;
}

bool shared_loop_run(struct loop *loop, uint32_t homes, const struct estimate *estimate)
{
    const struct loop_spec *spec = loop->spec;
    uint32_t left = loop->units.count - loop->done_alone;
    struct share_plan plan = {.range = {loop->done_alone, loop->units.count},
                              .homes = (uint32_t)least(homes, left),
                              .most_participants = (uint32_t)least(loop->most_participants, left),
                              .is_limited = homes < loop->width &&
                                            estimate->work_ns < homes * LIMITED_LOOP_NS,
                              .soon_read = {spec->arg, spec->user_arg}};
    struct shared_loop shared; /* field by field, as few loops need the stop scope */
    shared.spec = *spec;
    shared.units = loop->units;
    shared.grain = grain_of(estimate, left, plan.homes);
    plan.opening = grain_first(shared.grain, left / plan.homes);
    STORE(shared.overrun_ns, 0, RELAXED);
    STORE(shared.code, 0, RELAXED);
    struct team *team = team_open_with_shares(loop->sched, plan.most_participants, help);
    if (!team)
        return false;
    if (spec->body)
        team_add_stop(team, &shared.stop_scope, NEVER);
    if (spec->options.progress)
        shares_clear_progress(team);

    struct range opening;
    struct owner owner = {loop, &shared,
                          .participation = shares_open(team, &shared, &plan, &opening)};
    team_announce(team);
    wake_for_crowd(loop->sched, plan.homes);
    struct span span = span_begin(loop->sched, ACTIVITY_TEAM, 0);
    work_until_done(&owner, opening);
    span_end_named(span, team_name(team));
    int64_t overrun_ns = LOAD(shared.overrun_ns, RELAXED);
    loop->work_ns += work_of_all(&owner, left, overrun_ns);
    loop->is_clumped |= overrun_ns > 0;
    loop->code = LOAD(shared.code, RELAXED);
    loop->was_deserted = owner.units_done == left;
    team_close(team);
    return true;
}
