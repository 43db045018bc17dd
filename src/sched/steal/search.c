#include "sched/steal/search.h"

#include "os/guard.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/steal/frame.h"
#include "sched/teams/team.h"

/* A pass takes cache lines from owners that are busy with work too small to share. While that goes
 * on, the gap between passes doubles, from this up to LONGEST_GAP. */
#define SHORTEST_GAP 250

static uint32_t next_random(struct thread_context *context)
{
    context->random =
        context->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(context->random >> 32);
}

static enum search_result best(enum search_result a, enum search_result b)
{
    return a > b ? a : b;
}

static enum search_result too_young(struct search *search)
{
    search->waits_for_time = true;
    return SEARCH_PENDING;
}

/* False if a job needs this worker. Its producer may not have put it in the queue yet. */
static bool recall_idle_permit(struct search *search)
{
    if (!search->consumer ||
        injector_recall_idle_permit(search->context->sched->injector, search->consumer))
        return true;
    search->obstacle++;
    return false;
}

static enum search_result try_deque(struct search *search, struct victim *victim,
                                    struct stolen_work *stolen)
{
    struct peek oldest;
    enum deque_view view;
    while ((view = deque_peek(&victim->deque, &oldest)) == DEQUE_OFFERS) {
        if (oldest.task && !steal_filter_admits(search->filter, oldest.label))
            return SEARCH_NOTHING; /* whatever is ours lies behind a stranger */
        if (oldest.task && !search->is_single_pass &&
            !steal_backoff_allows(&search->context->steal_backoff, &victim->deque, &oldest,
                                  search->spin.now))
            return too_young(search);
        if (!context_reserve_scope(search->context))
            return SEARCH_NOTHING;
        if (!recall_idle_permit(search))
            return SEARCH_PENDING;
        if (deque_steal(&victim->deque, &oldest)) {
            *stolen =
                (struct stolen_work){.task = oldest.task, .scope = oldest.label, .victim = victim};
            return SEARCH_FOUND;
        }
    }
    /* Hidden tasks carry the current label (D4). */
    if (view == DEQUE_QUIET || !steal_filter_admits(search->filter, victim_scope(victim)))
        return SEARCH_NOTHING;
    search->obstacle += deque_ask(&victim->deque, search->spin.now, OWNER_TIMEOUT);
    return SEARCH_PENDING;
}

static enum search_result try_teams(struct search *search, struct victim *victim,
                                    struct stolen_work *stolen)
{
    enum search_result result = SEARCH_NOTHING;
    struct team_list *teams = &victim->teams;
    for (struct team *team = team_first(teams); team; team = team_next(teams, team)) {
        uint64_t vacancy = team_vacancy(team);
        if (!vacancy || !steal_filter_admits(search->filter, &team->scope))
            continue;
        if (!context_reserve_scope(search->context))
            break;
        result = SEARCH_PENDING;
        if (!team_is_joinable(team, search->spin.now)) {
            too_young(search);
        } else if (recall_idle_permit(search) && team_enter(team, vacancy)) {
            *stolen = (struct stolen_work){.team = team};
            return SEARCH_FOUND;
        }
    }
    return result;
}

static enum search_result make_pass(struct search *search, struct stolen_work *stolen)
{
    struct thread_context *context = search->context;
    uint64_t active_bits =
        search->is_thorough ? ALL_ACTIVE_BITS : idle_forking(&context->sched->idle);
    /* relaxed: a hint. */
    uint32_t first =
        search->filter.key ? LOAD(context->victim.last_thief, RELAXED) : next_random(context);
    enum search_result result = SEARCH_NOTHING;
    search->obstacle = 0;
    search->waits_for_time = false;
    rcu_enter();
    struct table_scan scan = table_scan(&context->sched->table, active_bits, first);
    for (struct victim *victim; result != SEARCH_FOUND && (victim = table_next(&scan));) {
        if (victim == &context->victim)
            continue;
        result = best(result, try_teams(search, victim, stolen));
        if (result != SEARCH_FOUND)
            result = best(result, try_deque(search, victim, stolen));
    }
    rcu_leave();
    return result;
}

bool search_try(struct search *search, struct stolen_work *stolen)
{
    if (!search_is_due(search))
        return false;
    search->result = make_pass(search, stolen);
    if (search->result == SEARCH_PENDING) {
        search->spin.since = search->spin.now;
        if (search->gap < LONGEST_GAP)
            search->gap = search->gap ? search->gap * 2 : SHORTEST_GAP;
    }
    search->next_pass = search->spin.now + search->gap;
    bool is_held_up = search->result == SEARCH_PENDING && !search->waits_for_time;
    stall_note(&search->stall, is_held_up ? search->obstacle : 0, search->spin.now);
    return search->result == SEARCH_FOUND;
}

bool search_is_spent(const struct search *search)
{
    return search->result == SEARCH_NOTHING &&
           spin_exceeds(&search->spin, search->context->sched->spin_ns);
}

static void run_stolen(struct thread_context *context, const struct stolen_work *stolen)
{
    slot *task = stolen->task;
    struct scope *scope = context_take_scope(context);
    scope_init(scope, stolen->scope, stolen->scope->env, stolen->victim, task);
    count_up(&context->counters.steals, 1);
    STORE(stolen->victim->last_thief, context->victim.table_index, RELAXED); /* relaxed: a hint */

    span_end(span_begin(context->sched, ACTIVITY_STEAL, (uintptr_t)task->run));
    struct span span = span_begin(context->sched, ACTIVITY_TASK, (uintptr_t)task->run);
    int64_t start = clock_now();
    struct sealed_frame frame;
    frame_enter_sealed(&frame, context, scope);
    task->run(task->payload);
    frame_leave_sealed(&frame);
    span_end(span);

    rcu_enter(); /* once the task is done, its owner may leave and its context be retired */
    slot_finish(task);
    victim_wake(stolen->victim, task);
    steal_backoff_learn(&context->steal_backoff, &stolen->victim->deque, clock_now() - start);
    rcu_leave();
    context_return_scope(context, scope);
}

void search_run(struct thread_context *context, const struct stolen_work *stolen)
{
    GUARDED(stolen->team ? team_help(context, stolen->team) : run_stolen(context, stolen));
}
