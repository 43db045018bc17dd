#include "sched/teams/team.h"

#include "os/cache.h"
#include "sched/span.h"
#include "sched/workers/wake.h"

#define WORK_BYTES (3 * CACHE_LINE)

/* A team of this owner was out of sight for a moment (T4). There is no telling which, and so
 * which waiters may have gone to sleep for that reason. */
static void announce_hidden_team(const struct victim *owner)
{
    rcu_enter();
    struct table_scan scan = table_scan(&owner->sched->table, ALL_ACTIVE_BITS, 0);
    for (struct victim *victim; (victim = table_next(&scan));) {
        /* seq_cst: pairs with sleep_in_join(), as victim_wake() does. */
        const void *key = LOAD(victim->awaiting, SEQ_CST);
        if (key)
            victim_wake(victim, key);
    }
    rcu_leave();
    wake_for_tasks(owner->sched, owner->active_bit, NULL);
}

/* `team` may be NULL. */
static void end_visit(struct thread_context *context, struct team *team)
{
    if (team && team_return_record(&context->team_store, team, &context->sched->reaper))
        announce_hidden_team(&context->victim);
    visit_drop(context);
}

/* All but the line of the word. */
static struct team *open_record(struct sched *sched, const char *name, uint32_t shares,
                                void (*help)(void *))
{
    struct thread_context *context = visit_hold(sched);
    if (!context)
        return NULL;
    struct team *team = team_take_record(&context->team_store, &context->victim.teams);
    bool is_ready = team && (shares == 0 || shares_provide(team, shares, &sched->reaper));
    struct scope *own = is_ready ? frame_open_scope(context) : NULL;
    if (!own) {
        end_visit(context, team);
        return NULL;
    }
    scope_init(&team->scope, own, own->env, &context->victim, team);
    team->scope.env.fp = fp_mode_get();
    team->own_scope = own;
    team->has_own_stop = false;
    if (team->help != help)
        team->help = help;
    if (team->name != name)
        team->name = name;
    return team;
}

struct team *team_open(struct sched *sched, const char *name, size_t max_helpers,
                       void (*help)(void *), void *work)
{
    struct team *team = open_record(sched, name, 0, help);
    if (!team)
        return NULL;
    team->work = work;
    /* relaxed: nobody else changes a closed team's word, and team_advertise() publishes all. */
    STORE(team->max_helpers, (uint32_t)max_helpers, RELAXED);
    age_reset(&team->age, 0);
    STORE(team->word, team->last_use += TEAM_USE, RELAXED);
    return team;
}

struct team *team_open_with_shares(struct sched *sched, uint32_t count, void (*help)(void *))
{
    return open_record(sched, "loop", count, help);
}

void team_add_stop(struct team *team, struct stop_scope *stop_scope, int64_t deadline)
{
    stop_scope_init(stop_scope, team->scope.env.stop, deadline);
    team->scope.env.stop = &stop_scope->stop;
    team->has_own_stop = true;
}

void team_delay(struct team *team, int64_t delay_ns)
{
    age_reset(&team->age, delay_ns);
}

/* Every access to the word from here on is seq_cst. Setting TEAM_WANTED pairs with team_vacancy()
 * and comes before the look for sleepers; clearing it pairs with the load in team_advertise(); a
 * helper's leaving pairs with the owner's loads, for the results and for its decision to sleep. */

bool team_is_wanted(struct team *team)
{
    return LOAD(team->word, SEQ_CST) & TEAM_WANTED;
}

void team_announce(struct team *team)
{
    if (!team->is_listed)
        tree_flag(&team->leaf);
    const struct victim *owner = team->scope.waiter;
    wake_for_tasks(owner->sched, owner->active_bit, &team->scope);
}

void team_advertise(struct team *team)
{
    if (!team_is_wanted(team))
        FETCH_OR(team->word, TEAM_WANTED, SEQ_CST);
    team_announce(team);
}

/* T4 */
static void unflag(struct team *team)
{
    if (tree_unflag(&team->leaf))
        announce_hidden_team(team->scope.waiter);
    if (team_is_wanted(team))
        team_announce(team);
}

void team_withdraw(struct team *team)
{
    if (!team_is_wanted(team))
        return;
    FETCH_AND(team->word, ~TEAM_WANTED, SEQ_CST);
    if (!team->is_listed)
        unflag(team);
}

void team_begin_turn(struct team *team, struct sealed_frame *turn)
{
    struct thread_context *context = context_of(team->scope.waiter);
    if (team->has_own_stop) {
        team->own_scope->env = team->scope.env;
        frame_enter_sealed(turn, context, team->own_scope);
    } else {
        frame_enter(&turn->frame, context, team->own_scope);
    }
}

void team_end_turn(struct team *team, struct sealed_frame *turn)
{
    if (team->has_own_stop)
        frame_leave_sealed(turn);
    else
        frame_leave(&turn->frame);
}

void team_visit(struct team *team, void (*fn)(void *), void *arg)
{
    struct thread_context *context = visit_hold(team_sched(team));
    struct scope *scope = context ? frame_open_scope(context) : NULL;
    if (scope) {
        scope->env = team->scope.env;
        scope->lacks_fp = false;
        struct sealed_frame frame;
        frame_enter_sealed(&frame, context, scope);
        fn(arg);
        frame_leave_sealed(&frame);
        frame_close_scope(context, scope);
    } else {
        struct environment own = env_swap(team->scope.env);
        fn(arg);
        env_swap(own);
    }
    if (context)
        visit_drop(context);
}

void team_count_tasks(const struct team *team, uint64_t tasks)
{
    struct thread_context *context = context_held_in(team_sched(team));
    if (context)
        count_up(&context->counters.tasks, tasks);
}

void team_close(struct team *team)
{
    struct thread_context *context = context_of(team->scope.waiter);
    if (!team->is_listed)
        team_withdraw(team); /* one with shares is still flagged */
    frame_close_scope(context, team->own_scope);
    end_visit(context, team);
}

bool team_is_called_away(struct team *team)
{
    struct worker *worker = worker_of(this_thread.current);
    if (!worker || worker->outermost_team != team)
        return false;
    struct injector *injector = worker_sched(worker)->injector;
    if (!worker->next_job.fn && injector_has_jobs(injector) &&
        !injector_take(injector, &worker->consumer, &worker->next_job))
        worker->next_job.fn = NULL;
    return worker->next_job.fn != NULL;
}

bool team_enter(struct team *team, uint64_t word)
{
    cache_fetch(&team->scope, CACHE_LINE);
    return CAS(team->word, word, word + TEAM_HELPER, SEQ_CST);
}

static void help_in_scope(struct thread_context *context, struct team *team, void *arg)
{
    count_up(&context->counters.joins, 1);
    struct span span = span_begin(context->sched, ACTIVITY_TEAM, 0);
    struct scope *scope = context_take_scope(context);
    scope_init(scope, &team->scope, team->scope.env, NULL, NULL);
    struct sealed_frame frame;
    frame_enter_sealed(&frame, context, scope);
    team->help(arg);
    frame_leave_sealed(&frame);
    span_end_named(span, team->name);
    context_return_scope(context, scope);
}

void team_help(struct thread_context *context, struct team *team)
{
    struct victim *owner = team->scope.waiter;
    uint64_t active_bit = owner->active_bit;
    cache_fetch(team->work, WORK_BYTES); /* which would otherwise come a line at a time */
    help_in_scope(context, team, team->work);

    rcu_enter(); /* once we have left, the owner may too, and its context be retired */
    uint64_t word = FETCH_SUB(team->word, TEAM_HELPER, SEQ_CST) - TEAM_HELPER;
    if (team_helpers(word) == 0)
        victim_wake(owner, team);
    rcu_leave();
    if (word & TEAM_WANTED) /* our place may be the first vacancy */
        wake_for_tasks(context->sched, active_bit, NULL);
}

void team_note_free_share(const struct shares *shares)
{
    const struct victim *owner = shares->owner;
    if (shares_may_be_full(shares) && (owner->active_bit & ~idle_forking(&owner->sched->idle)))
        wake_for_tasks(owner->sched, owner->active_bit, NULL);
}

void team_help_with_share(struct thread_context *context, struct participation *participation)
{
    help_in_scope(context, participation->shares.team, participation);

    const struct shares *shares = &participation->shares;
    rcu_enter();
    if (share_peek(shares, participation->index) != 0) {
        share_vacate(shares, participation->index);
        team_announce(shares->team);
        share_detach(shares, participation->index);
    } else if (!share_release(shares, participation->index)) {
        team_note_free_share(shares);
    }
    rcu_leave();
}
