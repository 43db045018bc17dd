#include "sched/steal/search.h"

#include "os/guard.h"
#include "sched/span.h"
#include "sched/steal/frame.h"
#include "sched/steal/loop_search.h"
#include "sched/teams/team.h"

#include <string.h>

/* Ask a hiding owner for tasks. If it has been silent for too long, force them into view, and with
 * the same barrier those of every other owner that has been asked. */
static void ask(struct search *search, struct victim *victim)
{
    struct sched *sched = victim->sched;
    struct silent_owners silent;
    silent.count = 0;
    search->sweep.obstacle += deque_ask(&victim->deque, search->spin.now, OWNER_TIMEOUT, &silent);
    if (silent.count == 0)
        return;
    /* What cannot be seen to be hidden is most likely not there. Only a sleeper has to know. */
    bool may_sleep = !search->is_between_jobs && search->spin.now - search->began >= sched->spin_ns;
    if (!may_sleep && !deque_seems_to_hide(&silent)) {
        deque_leave_alone(&silent);
        return;
    }
    struct table_scan scan = table_scan(&sched->table, idle_forking(&sched->idle), 0);
    for (struct victim *other; (other = table_next(&scan));)
        if (other != &search->context->victim)
            deque_ask(&other->deque, search->spin.now, 1, &silent);
    deque_force(&silent);
}

/* Whether it must leave the victim's tasks alone for now. */
static bool must_wait(struct search *search, struct victim *victim)
{
    if (search->is_between_jobs || search->invitation.workers > 0)
        return false;
    if (search_is_too_young(search, &victim->age))
        return true;
    if (search->worker && invite_keeps_off(victim, search->spin.now, &search->invitation)) {
        search->next_pass = search->spin.now + HAND_OVER_NS; /* our own invitation is on its way */
        search->sweep.has_seen_young = true;
        return true;
    }
    search->invited_until = search->spin.now + HAND_OVER_NS;
    return false;
}

static enum search_result try_deque(struct search *search, struct victim *victim,
                                    struct stolen_work *stolen)
{
    struct peek oldest;
    enum deque_view view;
    while ((view = deque_peek(&victim->deque, &oldest)) == DEQUE_OFFERS && !oldest.task)
        deque_steal(&victim->deque, &oldest); /* a hole */
    if (view == DEQUE_QUIET)
        return SEARCH_NOTHING;
    /* Hidden tasks carry the current label (D4). Newer ones of ours may lie behind another's. */
    if (search->filter.key && view != DEQUE_CONTENDED &&
        !steal_filter_admits(search->filter,
                             view == DEQUE_OFFERS ? oldest.label : victim_scope(victim)))
        return SEARCH_NOTHING;
    if (must_wait(search, victim))
        return SEARCH_PENDING;
    if (view == DEQUE_HIDING) {
        ask(search, victim);
        return SEARCH_PENDING;
    }

    if (!context_reserve_scope(search->context))
        return SEARCH_NOTHING;
    if (!search_recall_idle_permit(search))
        return SEARCH_PENDING;
    if (view == DEQUE_CONTENDED || !deque_steal(&victim->deque, &oldest))
        return search_lose_race(search);
    *stolen = (struct stolen_work){
        .task = oldest.task, .scope = oldest.label, .is_first = oldest.is_first};
    if (search->invitation.workers > 0 &&
        invite_others(search->worker, victim, search->spin.now, search->invitation) &&
        oldest.index + 1 == oldest.end)
        ask(search, victim); /* for the next thief, which is on its way */
    return SEARCH_FOUND;
}

static enum search_result try_team(struct search *search, struct team *team, uint64_t word,
                                   struct stolen_work *stolen)
{
    if (!team_has_vacancy(team, word) || !context_reserve_scope(search->context))
        return SEARCH_NOTHING;
    if (search_is_too_young(search, &team->age) || !search_recall_idle_permit(search))
        return SEARCH_PENDING;
    if (!team_enter(team, word))
        return search_lose_race(search);
    *stolen = (struct stolen_work){.team = team};
    return SEARCH_FOUND;
}

static enum search_result try_teams(struct search *search, struct victim *victim,
                                    struct stolen_work *stolen)
{
    enum search_result result = SEARCH_NOTHING;
    struct team_list *teams = &victim->teams;
    for (struct team *team = team_first(teams); team && result != SEARCH_FOUND;
         team = team_next(teams, team)) {
        uint64_t word = team_word(team);
        struct shares shares = shares_view(victim, team, word);
        /* The word of a finished loop stays, but the scopes above it may be long gone (S2). */
        if (!(word & TEAM_WANTED) ||
            (search->filter.key && (word & TEAM_HAS_SHARES) && shares_are_done(&shares)) ||
            !steal_filter_admits(search->filter, &team->scope))
            continue;
        result =
            search_best(result, word & TEAM_HAS_SHARES ? loop_search_try(search, &shares, stolen)
                                                       : try_team(search, team, word, stolen));
    }
    return result;
}

/* `victim` may be NULL. */
static enum search_result probe(struct search *search, struct victim *victim,
                                struct stolen_work *stolen)
{
    if (!victim || victim == &search->context->victim)
        return SEARCH_NOTHING;
    enum search_result result = try_teams(search, victim, stolen);
    if (result != SEARCH_FOUND)
        result = search_best(result, try_deque(search, victim, stolen));
    if (result == SEARCH_FOUND) {
        stolen->victim = victim;
        stolen->is_visitors = !stolen->participation.shares.team &&
                              LOAD(victim->worker_number, RELAXED) == NO_WORKER; /* a hint */
    }
    return result;
}

static void begin_sweep(struct search *search)
{
    struct sched *sched = search->context->sched;
    uint64_t active_bits = search->is_thorough ? ALL_ACTIVE_BITS : idle_forking(&sched->idle);
    search->sweep = (struct sweep){
        .scan = table_scan(&sched->table, active_bits, gap_random()),
        .is_second_look = search->sweep.wants_second_look && !search->sweep.is_second_look,
        .is_local =
            table_spans_nodes(&sched->table) && !search->sweep.is_local && !search->is_thorough,
    };
}

static enum search_result go_on_sweeping(struct search *search, struct stolen_work *stolen)
{
    struct sweep *sweep = &search->sweep;
    struct victim *self = &search->context->victim;
    if (search_is_between_sweeps(search) || search->is_thorough)
        begin_sweep(search);
    else
        table_resume(&self->sched->table, &sweep->scan);
    enum search_result result = SEARCH_NOTHING;
    for (unsigned probes = 0;
         result != SEARCH_FOUND && sweep->scan.left > 0 &&
         (search->is_thorough || (probes < PROBES_PER_PASS && result == SEARCH_NOTHING));) {
        struct victim *victim = table_next(&sweep->scan);
        if (victim && victim != self && (!sweep->is_local || victim_is_near(victim, self))) {
            result = search_best(result, probe(search, victim, stolen));
            probes++;
        }
    }
    return result;
}

static void end_sweep(struct search *search)
{
    struct sweep *sweep = &search->sweep;
    if (!sweep->has_seen_work && !sweep->is_local)
        search->result = SEARCH_NOTHING;
    /* A sweep takes cache lines from owners whose work is too brief to share. */
    int64_t due =
        search->spin.now + (sweep->has_seen_young || sweep->has_disturbed ? gap_widen(&search->gap)
                                                                          : gap_keep(&search->gap));
    if (sweep->wants_second_look && !sweep->is_second_look)
        due = search->spin.now + HOME_GRACE_NS;
    if (search->next_pass < due)
        search->next_pass = due;
    bool is_held_up = sweep->has_seen_work && !sweep->has_seen_young && !search->is_between_jobs;
    if (!sweep->is_local)
        stall_note(&search->stall, is_held_up ? sweep->obstacle : 0, search->spin.now);
}

static enum search_result make_pass(struct search *search, struct stolen_work *stolen)
{
    /* What a join may run is most likely with its thief, so it sweeps only now and then. */
    enum search_result result = SEARCH_NOTHING;
    bool sweeps = true;
    rcu_enter();
    if (search->awaited && !search->is_thorough) {
        struct table *table = &search->context->sched->table;
        uint64_t obstacle = search->sweep.obstacle;
        result = probe(search, table_at(table, slot_thief(search->awaited)), stolen);
        search->sweep.obstacle = obstacle; /* which must not depend on the number of passes */
        sweeps = result != SEARCH_FOUND &&
                 search->passes++ % JOIN_PASSES_PER_SWEEP_STEP == JOIN_PASSES_PER_SWEEP_STEP - 1;
    }
    if (sweeps)
        result = search_best(result, go_on_sweeping(search, stolen));
    rcu_leave();

    if (result != SEARCH_NOTHING) {
        search->result = result;
        search->sweep.has_seen_work = true;
        search->spin.since = search->spin.now;
    }
    if (result == SEARCH_FOUND && search->is_between_jobs)
        table_rewind(&search->sweep.scan); /* that victim may have more for our next turn */
    if (sweeps && result != SEARCH_FOUND && search_is_between_sweeps(search))
        end_sweep(search);
    return result;
}

static bool is_invited(struct search *search)
{
    if (!search->worker || search->is_between_jobs)
        return false;
    struct invitation invitation = invite_receive(search->worker);
    if (invitation.workers > 0) {
        search->invitation = invitation;
        search->invited_until = search->spin.now + HAND_OVER_NS;
    } else if (search->spin.now >= search->invited_until) {
        search->invitation.workers = 0;
    }
    return search->invitation.workers > 0;
}

bool search_try(struct search *search, struct stolen_work *stolen)
{
    if (!is_invited(search))
        return search_is_due(search) && make_pass(search, stolen) == SEARCH_FOUND;
    rcu_enter();
    struct victim *victim = table_at(&search->context->sched->table, search->invitation.victim);
    enum search_result result = probe(search, victim, stolen);
    rcu_leave();
    search->result = search_best(result, SEARCH_PENDING);
    return result == SEARCH_FOUND;
}

bool search_is_spent(const struct search *search)
{
    const struct sched *sched = search->context->sched;
    int64_t credit_ns = sched->stretches_spin ? search->context->spin_credit.ns : 0;
    return search->result == SEARCH_NOTHING &&
           spin_exceeds(&search->spin, sched->spin_ns + credit_ns);
}

void skua_run_call_(void *call)
{
    skua_call_ copy;
    memcpy(&copy, call, sizeof copy);
    copy.fn(copy.arg);
}

/* The program's own function, also where skua_spawn() has wrapped it. */
static uintptr_t function_of(const slot *task)
{
    void (*fn)(void *) = task->run;
    if (fn == skua_run_call_)
        memcpy(&fn, task->payload + offsetof(skua_call_, fn), sizeof fn);
    return (uintptr_t)fn;
}

static void run_stolen(struct thread_context *context, const struct stolen_work *stolen)
{
    slot *task = stolen->task;
    struct victim *victim = stolen->victim;
    void (*run)(void *) = task->run;
    uintptr_t function = function_of(task);
    slot_note_thief(task, context->victim.table_index);
    struct scope *scope = context_take_scope(context);
    scope_init(scope, stolen->scope, stolen->scope->env, victim, task);
    count_up(&context->counters.steals, 1);

    span_end(span_begin(context->sched, ACTIVITY_STEAL, function));
    struct span span = span_begin(context->sched, ACTIVITY_TASK, function);
    bool is_outermost = stolen->is_first && scope_depth(scope) == 1;
    int64_t start = is_outermost ? clock_now() : 0;
    struct sealed_frame frame;
    frame_enter_sealed(&frame, context, scope);
    run(task->payload);
    frame_leave_sealed(&frame);
    span_end(span);
    if (is_outermost) /* relaxed: a hint */
        STORE(victim->last_stolen,
              clock_now() - start < WORTH_SHARING_NS ? TASK_BRIEF : TASK_WORTH_SHARING, RELAXED);

    rcu_enter(); /* once the task is done, its owner may leave and its context be retired */
    slot_finish(task);
    victim_wake(victim, task);
    rcu_leave();
    context_return_scope(context, scope);
}

void search_run(struct thread_context *context, const struct stolen_work *stolen)
{
    GUARDED(stolen->participation.shares.team ? loop_search_run(context, stolen)
            : stolen->team                    ? team_help(context, stolen->team)
                                              : run_stolen(context, stolen));
}
