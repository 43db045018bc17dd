#include "sched/search.h"

#include "os/guard.h"
#include "sched/frame.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/team.h"

/* A pass takes cache lines from owners that are busy with work too small to share. While that goes
 * on, the gap between passes doubles, from this up to LONGEST_GAP. */
#define SHORTEST_GAP 250

static uint32_t next_random(struct lane *lane)
{
    lane->random = lane->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(lane->random >> 32);
}

static enum search_result best(enum search_result a, enum search_result b)
{
    return a > b ? a : b;
}

static enum search_result await_ripening(struct search *search)
{
    search->work_is_ripening = true;
    return SEARCH_PENDING;
}

/* False if a job needs this worker. Its producer may not have put it in the queue yet. */
static bool recall_loan(struct search *search)
{
    if (inbox_recall(search->lane))
        return true;
    search->obstacle++;
    return false;
}

static enum search_result try_deque(struct search *search, struct lane *victim, struct loot *loot)
{
    struct sighting oldest;
    enum deque_view view;
    while ((view = deque_peek(&victim->deque, &oldest)) == DEQUE_OFFERS) {
        if (oldest.task && !reach_covers(search->reach, oldest.label))
            return SEARCH_NOTHING; /* whatever is ours lies behind a stranger */
        if (oldest.task && !search->is_hasty &&
            !wary_allows(&search->lane->wariness, &victim->deque, &oldest, search->spin.now))
            return await_ripening(search);
        if (!lane_reserve_scope(search->lane))
            return SEARCH_NOTHING;
        if (!recall_loan(search))
            return SEARCH_PENDING;
        if (deque_steal(&victim->deque, &oldest)) {
            *loot = (struct loot){.task = oldest.task, .scope = oldest.label, .victim = victim};
            return SEARCH_FOUND;
        }
    }
    /* Hidden tasks carry the current label (D4). */
    if (view == DEQUE_QUIET || !reach_covers(search->reach, lane_scope(victim)))
        return SEARCH_NOTHING;
    search->obstacle += deque_ask(&victim->deque, search->spin.now, OWNER_PATIENCE);
    return SEARCH_PENDING;
}

static enum search_result try_teams(struct search *search, struct lane *victim, struct loot *loot)
{
    enum search_result result = SEARCH_NOTHING;
    for (struct team *team = team_first(victim); team; team = team_next(victim, team)) {
        uint64_t vacancy = team_vacancy(team);
        if (!vacancy || !reach_covers(search->reach, &team->scope))
            continue;
        if (!lane_reserve_scope(search->lane))
            break;
        result = SEARCH_PENDING;
        if (!team_is_ripe(team, search->spin.now)) {
            await_ripening(search);
        } else if (recall_loan(search) && team_join(team, vacancy)) {
            *loot = (struct loot){.team = team};
            return SEARCH_FOUND;
        }
    }
    return result;
}

static enum search_result make_pass(struct search *search, struct loot *loot)
{
    struct lane *lane = search->lane;
    uint64_t marks = search->is_thorough ? ALL_MARKS : idle_forking(lane->sched);
    /* relaxed: a hint. */
    uint32_t first = search->reach.key ? LOAD(lane->last_thief, RELAXED) : next_random(lane);
    enum search_result result = SEARCH_NOTHING;
    search->obstacle = 0;
    search->work_is_ripening = false;
    rcu_enter();
    struct table_scan scan = table_scan(&lane->sched->table, marks, first);
    for (struct lane *victim; result != SEARCH_FOUND && (victim = table_next(&scan));) {
        if (victim == lane)
            continue;
        result = best(result, try_teams(search, victim, loot));
        if (result != SEARCH_FOUND)
            result = best(result, try_deque(search, victim, loot));
    }
    rcu_leave();
    return result;
}

bool search_try(struct search *search, struct loot *loot)
{
    if (!search_is_due(search))
        return false;
    search->result = make_pass(search, loot);
    if (search->result == SEARCH_PENDING) {
        search->spin.since = search->spin.now;
        if (search->gap < LONGEST_GAP)
            search->gap = search->gap ? search->gap * 2 : SHORTEST_GAP;
    }
    search->next_pass = search->spin.now + search->gap;
    bool is_held_up = search->result == SEARCH_PENDING && !search->work_is_ripening;
    stall_note(&search->stall, is_held_up ? search->obstacle : 0, search->spin.now);
    return search->result == SEARCH_FOUND;
}

bool search_is_spent(const struct search *search)
{
    return search->result == SEARCH_NOTHING &&
           spin_exceeds(&search->spin, search->lane->sched->spin_ns);
}

static void run_stolen(struct lane *lane, const struct loot *loot)
{
    slot *task = loot->task;
    struct scope *scope = lane_take_scope(lane);
    scope_init(scope, loot->scope, loot->scope->context, loot->victim, task);
    count_up(&lane->tally.steals, 1);
    STORE(loot->victim->last_thief, lane->table_index, RELAXED); /* relaxed: a hint */

    span_end(span_begin(lane->sched, ACTIVITY_STEAL, (uintptr_t)task->run));
    struct span span = span_begin(lane->sched, ACTIVITY_TASK, (uintptr_t)task->run);
    int64_t start = clock_now();
    frame_run_sealed(lane, scope, task->run, task->payload);
    span_end(span);

    rcu_enter(); /* once the task is done, its owner may leave and its lane be retired */
    slot_finish(task);
    lane_wake(loot->victim, task);
    wary_learn(&lane->wariness, &loot->victim->deque, clock_now() - start);
    rcu_leave();
    lane_return_scope(lane, scope);
}

void search_run(struct lane *lane, const struct loot *loot)
{
    GUARDED(loot->team ? team_help(lane, loot->team) : run_stolen(lane, loot));
}

static bool lane_shows_work(struct lane *lane)
{
    for (struct team *team = team_first(lane); team; team = team_next(lane, team))
        if (team_vacancy(team))
            return true;
    struct sighting oldest;
    return deque_peek(&lane->deque, &oldest) != DEQUE_QUIET;
}

bool search_sees_work(struct sched *sched, uint64_t marks)
{
    rcu_enter();
    struct table_scan scan = table_scan(&sched->table, marks, 0);
    struct lane *lane = table_next(&scan);
    while (lane && !lane_shows_work(lane))
        lane = table_next(&scan);
    rcu_leave();
    return lane != NULL;
}
