#include "sched/team.h"

#include "os/cache.h"
#include "os/clock.h"
#include "os/memory.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/wait.h"

#define WANTED UINT64_C(1)
#define HELPER UINT64_C(2)
#define USE (UINT64_C(1) << 18)

#define WORK_BYTES (3 * CACHE_LINE)

static size_t helpers(uint64_t word)
{
    return (size_t)(word % USE / HELPER);
}

static struct team *spare_team(struct lane *lane)
{
    if (lane->spare_teams)
        return lane->spare_teams;
    struct team *team = memory_lines(sizeof *team);
    if (!team)
        return NULL;
    /* seq_cst: pairs with team_first() and team_next(). */
    if (lane->last_team)
        STORE(lane->last_team->next, team, SEQ_CST);
    else
        STORE(lane->teams, team, SEQ_CST);
    lane->last_team = team;
    lane->spare_teams = team;
    return team;
}

static bool provide_storage(struct team *team, size_t size)
{
    if (size <= team->storage_size)
        return true;
    free(team->storage);
    team->storage = memory_lines(size);
    team->storage_size = team->storage ? size : 0;
    return team->storage != NULL;
}

struct team *team_open(struct lane *lane, size_t max_helpers, size_t storage_size,
                       void (*help)(void *), void *work)
{
    struct team *team = spare_team(lane);
    if (!team || !provide_storage(team, storage_size))
        return NULL;
    lane->spare_teams = team->next_spare;
    scope_init(&team->scope, lane_scope(lane), context_current(), lane, team);
    team->enclosure = (struct enclosure){lane->sched, this_thread.enclosure};
    team->scope.context.enclosure = &team->enclosure;
    team->help = help;
    team->work = work;
    /* relaxed: nobody else changes a closed team's word, and team_advertise() publishes all. */
    STORE(team->max_helpers, max_helpers, RELAXED);
    STORE(team->ripe_at, 0, RELAXED);
    STORE(team->word, LOAD(team->word, RELAXED) + USE, RELAXED);
    return team;
}

void team_delay(struct team *team, int64_t delay_ns)
{
    STORE(team->ripe_at, -delay_ns, RELAXED); /* relaxed: a hint */
}

/* Every access to the word from here on is seq_cst. Setting WANTED pairs with team_vacancy() and
 * comes before the look for sleepers; clearing it pairs with the load in team_advertise(); a
 * helper's leaving pairs with the owner's loads, for the results and for its decision to sleep. */

bool team_is_wanted(struct team *team)
{
    return LOAD(team->word, SEQ_CST) & WANTED;
}

void team_advertise(struct team *team)
{
    if (!team_is_wanted(team))
        FETCH_OR(team->word, WANTED, SEQ_CST);
    const struct lane *owner = team->scope.waiter;
    idle_announce_tasks(owner->sched, owner->mark, &team->scope);
}

void team_withdraw(struct team *team)
{
    if (team_is_wanted(team))
        FETCH_AND(team->word, ~WANTED, SEQ_CST);
}

static bool needs_owner(const void *key)
{
    const struct team *team = key;
    uint64_t word = LOAD(team->word, SEQ_CST);
    return (word & WANTED) || helpers(word) == 0;
}

void team_finish(struct team *team, void (*own_share)(void *), const int64_t *due)
{
    struct lane *lane = team->scope.waiter;
    struct lane *previous = lane_switch(lane);
    struct span span = span_begin(lane->sched, ACTIVITY_TEAM, 0);
    do {
        lane_run_in(lane, &team->scope, own_share, team->work);
        wait_helping(lane, (struct reach){team, scope_depth(&team->scope)}, needs_owner, *due);
    } while (LOAD(team->word, SEQ_CST) % USE != 0);
    span_end(span);
    lane_switch(previous);
}

void team_close(struct team *team)
{
    struct lane *lane = team->scope.waiter;
    team->next_spare = lane->spare_teams;
    lane->spare_teams = team;
}

bool team_is_called_away(struct team *team)
{
    struct lane *lane = this_thread.current;
    return lane->outermost_team == team && levels_have_items(&lane->sched->inbox.levels);
}

uint64_t team_vacancy(struct team *team)
{
    uint64_t word = LOAD(team->word, SEQ_CST);
    /* relaxed: published by WANTED. If it belongs to a later use, the join fails. */
    return (word & WANTED) && helpers(word) < LOAD(team->max_helpers, RELAXED) ? word : 0;
}

bool team_is_ripe(struct team *team, int64_t now)
{
    /* relaxed: a hint. */
    int64_t ripe_at = LOAD(team->ripe_at, RELAXED);
    if (ripe_at < 0) {
        CAS(team->ripe_at, ripe_at, now - ripe_at, RELAXED);
        return false;
    }
    return now >= ripe_at;
}

bool team_join(struct team *team, uint64_t vacancy)
{
    cache_fetch(&team->scope, sizeof team->scope);
    if (!CAS(team->word, vacancy, vacancy + HELPER, SEQ_CST))
        return false;
    /* All this is in the owner's cache, and would otherwise arrive one line at a time. */
    cache_fetch(team->work, WORK_BYTES);
    for (size_t offset = 0; offset < team->storage_size && offset < 2 * CACHE_LINE;
         offset += CACHE_LINE)
        cache_claim((char *)team->storage + offset);
    return true;
}

void team_help(struct lane *lane, struct team *team)
{
    struct lane *owner = team->scope.waiter;
    uint64_t mark = owner->mark;
    count_up(&lane->tally.joins, 1);
    struct span span = span_begin(lane->sched, ACTIVITY_TEAM, 0);
    lane_run_in(lane, &team->scope, team->help, team->work);
    span_end(span);

    rcu_enter(); /* once we have left, the owner may too, and its lane be retired */
    uint64_t word = FETCH_SUB(team->word, HELPER, SEQ_CST) - HELPER;
    if (helpers(word) == 0)
        lane_wake(owner, team);
    rcu_leave();
    if (word & WANTED)
        idle_announce_tasks(lane->sched, mark, NULL); /* our place may be the first vacancy */
}

void team_free_spares(struct lane *lane)
{
    while (lane->spare_teams) {
        struct team *team = lane->spare_teams;
        lane->spare_teams = team->next_spare;
        free(team->storage);
        free(team);
    }
}
