#include "sched/teams/team.h"

#include "os/cache.h"
#include "os/clock.h"
#include "os/memory.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/steal/frame.h"
#include "sched/steal/join.h"

#define WANTED UINT64_C(1)
#define HELPER UINT64_C(2)
#define USE (UINT64_C(1) << 18)

#define WORK_BYTES (3 * CACHE_LINE)

/* Teams on the list cost least to open, but every pass reads them all. */
#ifndef LISTED_TEAMS
#define LISTED_TEAMS 8
#define TREE_SPARES_KEPT 56
#endif

static size_t helpers(uint64_t word)
{
    return (size_t)(word % USE / HELPER);
}

static void free_team(struct team *team)
{
    free(team->storage);
    free(team);
}

static void dispose(struct retired *retired)
{
    free_team(CONTAINER_OF(retired, struct team, scope.retired));
}

/* NULL if memory has run out. */
static struct team *make_record(struct thread_context *context)
{
    struct team_store *store = &context->team_store;
    struct team *team = memory_lines(sizeof *team);
    if (!team)
        return NULL;
    if (store->listed == LISTED_TEAMS) {
        if (tree_add(&context->team_tree, &team->leaf))
            return team;
        free(team);
        return NULL;
    }
    team->is_listed = true;
    /* seq_cst: pairs with team_first() and team_next(). */
    if (store->last_listed)
        STORE(store->last_listed->next, team, SEQ_CST);
    else
        STORE(context->teams, team, SEQ_CST);
    store->last_listed = team;
    store->listed++;
    return team;
}

static struct team *take_record(struct thread_context *context)
{
    struct team_store *store = &context->team_store;
    struct team **spares = store->listed_spares ? &store->listed_spares : &store->tree_spares;
    struct team *team = *spares;
    if (!team)
        return make_record(context);
    *spares = team->next_spare;
    store->tree_spare_count -= !team->is_listed;
    return team;
}

/* A team of this context was out of sight for a moment (T4). There is no telling which, and so
 * which waiters may have gone to sleep for that reason. */
static void announce_hidden_team(const struct thread_context *owner)
{
    struct sched *sched = owner->sched;
    rcu_enter();
    struct table_scan scan = table_scan(&sched->table, ALL_ACTIVE_BITS, 0);
    for (struct thread_context *context; (context = table_next(&scan));) {
        /* seq_cst: pairs with sleep_in_wait(), as context_wake() does. */
        const void *key = LOAD(context->awaiting, SEQ_CST);
        if (key)
            context_wake(context, key);
    }
    rcu_leave();
    idle_announce_tasks(sched, owner->active_bit, NULL);
}

static void return_record(struct thread_context *context, struct team *team)
{
    struct team_store *store = &context->team_store;
    if (team->is_listed || store->tree_spare_count < TREE_SPARES_KEPT) {
        struct team **spares = team->is_listed ? &store->listed_spares : &store->tree_spares;
        team->next_spare = *spares;
        *spares = team;
        store->tree_spare_count += !team->is_listed;
        return;
    }
    struct reaper *reaper = &context->sched->reaper;
    if (tree_remove(&team->leaf, reaper))
        announce_hidden_team(context);
    team->scope.retired.dispose = dispose;
    reaper_add(reaper, &team->scope.retired, sizeof *team + team->storage_size);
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

struct team *team_open(struct thread_context *context, size_t max_helpers, size_t storage_size,
                       void (*help)(void *), void *work)
{
    struct team *team = take_record(context);
    if (!team)
        return NULL;
    team->own_scope = provide_storage(team, storage_size) ? frame_open_scope(context) : NULL;
    if (!team->own_scope) {
        return_record(context, team);
        return NULL;
    }
    scope_init(&team->scope, team->own_scope, team->own_scope->env, context, team);
    team->scope.env.fp = fp_mode_get();
    team->has_own_stop = false;
    team->help = help;
    team->work = work;
    /* relaxed: nobody else changes a closed team's word, and team_advertise() publishes all. */
    STORE(team->max_helpers, (uint32_t)max_helpers, RELAXED);
    STORE(team->joinable_at, 0, RELAXED);
    STORE(team->word, LOAD(team->word, RELAXED) + USE, RELAXED);
    return team;
}

void team_add_stop(struct team *team, struct stop_scope *stop_scope, int64_t deadline)
{
    stop_scope_init(stop_scope, team->scope.env.stop, deadline);
    team->scope.env.stop = &stop_scope->stop;
    team->has_own_stop = true;
}

void team_delay(struct team *team, int64_t delay_ns)
{
    STORE(team->joinable_at, -delay_ns, RELAXED); /* relaxed: a hint */
}

/* Every access to the word from here on is seq_cst. Setting WANTED pairs with team_vacancy() and
 * comes before the look for sleepers; clearing it pairs with the load in team_advertise(); a
 * helper's leaving pairs with the owner's loads, for the results and for its decision to sleep. */

bool team_is_wanted(struct team *team)
{
    return LOAD(team->word, SEQ_CST) & WANTED;
}

static void announce(struct team *team)
{
    if (!team->is_listed)
        tree_flag(&team->leaf);
    const struct thread_context *owner = team->scope.waiter;
    idle_announce_tasks(owner->sched, owner->active_bit, &team->scope);
}

void team_advertise(struct team *team)
{
    if (!team_is_wanted(team))
        FETCH_OR(team->word, WANTED, SEQ_CST);
    announce(team);
}

/* T4 */
static void unflag(struct team *team)
{
    if (tree_unflag(&team->leaf))
        announce_hidden_team(team->scope.waiter);
    if (team_is_wanted(team))
        announce(team);
}

void team_withdraw(struct team *team)
{
    if (!team_is_wanted(team))
        return;
    FETCH_AND(team->word, ~WANTED, SEQ_CST);
    if (!team->is_listed)
        unflag(team);
}

static bool needs_owner(const void *key)
{
    const struct team *team = key;
    uint64_t word = LOAD(team->word, SEQ_CST);
    return (word & WANTED) || helpers(word) == 0;
}

void team_run_own(struct team *team, void (*fn)(void *))
{
    struct thread_context *context = team->scope.waiter;
    if (!team->has_own_stop) {
        frame_run(context, team->own_scope, fn, team->work);
    } else {
        team->own_scope->env = team->scope.env;
        frame_run_sealed(context, team->own_scope, fn, team->work);
    }
}

void team_finish(struct team *team, void (*own_share)(void *), const int64_t *due)
{
    struct thread_context *context = team->scope.waiter;
    struct span span = span_begin(context->sched, ACTIVITY_TEAM, 0);
    do {
        team_run_own(team, own_share);
        wait_helping(context, (struct steal_filter){team, scope_depth(&team->scope)}, needs_owner,
                     *due);
    } while (LOAD(team->word, SEQ_CST) % USE != 0);
    span_end(span);
}

void team_close(struct team *team)
{
    struct thread_context *context = team->scope.waiter;
    frame_close_scope(context, team->own_scope);
    return_record(context, team);
}

bool team_is_called_away(struct team *team)
{
    struct thread_context *context = this_thread.current;
    return context->outermost_team == team &&
           priorities_have_items(&context->sched->injector.priorities);
}

uint64_t team_vacancy(struct team *team)
{
    uint64_t word = LOAD(team->word, SEQ_CST);
    /* relaxed: published by WANTED. If it belongs to a later use, the join fails. */
    return (word & WANTED) && helpers(word) < LOAD(team->max_helpers, RELAXED) ? word : 0;
}

bool team_is_joinable(struct team *team, int64_t now)
{
    /* relaxed: a hint. */
    int64_t joinable_at = LOAD(team->joinable_at, RELAXED);
    if (joinable_at < 0) {
        CAS(team->joinable_at, joinable_at, now - joinable_at, RELAXED);
        return false;
    }
    return now >= joinable_at;
}

bool team_join(struct team *team, uint64_t vacancy)
{
    cache_fetch(&team->scope, CACHE_LINE);
    if (!CAS(team->word, vacancy, vacancy + HELPER, SEQ_CST))
        return false;
    /* All this is in the owner's cache, and would otherwise arrive one line at a time. */
    cache_fetch(team->work, WORK_BYTES);
    for (size_t offset = 0; offset < team->storage_size && offset < 2 * CACHE_LINE;
         offset += CACHE_LINE)
        cache_claim((char *)team->storage + offset);
    return true;
}

void team_help(struct thread_context *context, struct team *team)
{
    struct thread_context *owner = team->scope.waiter;
    uint64_t active_bit = owner->active_bit;
    count_up(&context->counters.joins, 1);
    struct span span = span_begin(context->sched, ACTIVITY_TEAM, 0);
    struct scope *scope = context_take_scope(context);
    scope_init(scope, &team->scope, team->scope.env, NULL, NULL);
    frame_run_sealed(context, scope, team->help, team->work);
    span_end(span);

    rcu_enter(); /* once we have left, the owner may too, and its context be retired */
    uint64_t word = FETCH_SUB(team->word, HELPER, SEQ_CST) - HELPER;
    if (helpers(word) == 0)
        context_wake(owner, team);
    rcu_leave();
    if (word & WANTED)
        idle_announce_tasks(context->sched, active_bit,
                            NULL); /* our place may be the first vacancy */
    context_return_scope(context, scope);
}

static void free_leaf(struct tree_link *leaf)
{
    free_team(CONTAINER_OF(leaf, struct team, leaf));
}

void team_free_spares(struct thread_context *context)
{
    for (struct team *team = context->team_store.listed_spares, *next; team; team = next) {
        next = team->next_spare;
        free_team(team);
    }
    tree_destroy(&context->team_tree, free_leaf);
}
