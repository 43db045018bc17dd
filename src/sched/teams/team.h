/* team.h: work that any number of threads may join and leave, such as a loop.
 *
 * A stolen task binds its thief until it ends. A team does not: its work lies in storage that the
 * owner provides, so a helper can leave for a job, and what it had not started stays for others.
 *
 * T1  WANTED is set whenever there may be work that no member has begun. Whoever makes such work
 *     calls team_advertise(). Whoever finds none calls team_withdraw(), and then looks once more.
 * T2  A thread can join only while WANTED is set. So when it is clear and no helper is left, the
 *     team is finished, and stays so unless the owner makes more work.
 * T3  Like a scope (S2), a team record is reused, and stays a team until it is freed through RCU.
 *     Each use has a number, so a join that was decided for an earlier one fails.
 * T4  A context's first few records are on a list, which searchers read whole. The others are
 *     leaves of its tree, and flagged there while WANTED is set, but for moments that end in a
 *     wake-up.
 */
#ifndef SKUA_SCHED_TEAMS_TEAM_H
#define SKUA_SCHED_TEAMS_TEAM_H

#include "os/memory.h"
#include "sched/thread_context.h"

struct team {
    ATOMIC(uint64_t) word; /* the use's number, the count of helpers, WANTED */
    ATOMIC(uint32_t) max_helpers;
    bool is_listed; /* constant (T4) */
    ATOMIC(int64_t)
    joinable_at; /* when threads may join; until one has seen the team, minus the delay */
    ATOMIC(struct team *) next; /* on the list */
    void (*help)(void *work);
    void *work;
    void *storage;
    size_t storage_size;

    CACHE_ALIGNED struct scope scope; /* around the helpers' work. Its `waiter` is the owner */
    struct scope *own_scope;          /* of the owner's share */
    bool has_own_stop;
    struct team *next_spare;
    struct tree_link leaf;
};

/* --- The owner --- */

/* A team inside the context's scope, under the caller's environment. Helpers will call help(work),
 * but not before team_advertise(). NULL if memory has run out.
 *
 * It comes with `storage_size` bytes of storage, zeroed; the owner leaves them that way. */
struct team *team_open(struct thread_context *context, size_t max_helpers, size_t storage_size,
                       void (*help)(void *), void *work);

/* Give the team a stop request of its own, inside the caller's, before it is advertised. The
 * owner's share then runs in a sealed frame (F3). */
void team_add_stop(struct team *team, struct stop_scope *stop_scope, int64_t deadline);

/* Make threads wait this long after they first see the team, in case it ends before their help
 * would pay. The default is 0. */
void team_delay(struct team *team, int64_t delay_ns);

/* Call fn(work) under the team's environment. */
void team_run_own(struct team *team, void (*fn)(void *));

/* Call own_share(work) in that way, and again whenever help is wanted or the time that
 * `*due` then holds has come, until the team is finished. */
void team_finish(struct team *team, void (*own_share)(void *), const int64_t *due);

void team_close(struct team *team);

/* --- Any member --- */

/* The work must have been stored with seq_cst. */
void team_advertise(struct team *team);

/* If not, there is nothing to look for, or another member is looking (T1). */
bool team_is_wanted(struct team *team);

/* To be followed by seq_cst loads of the work (T1). */
void team_withdraw(struct team *team);

/* Whether this helper should leave, between two pieces, because a job is waiting. */
bool team_is_called_away(struct team *team);

/* --- A searcher, in a read section --- */

/* Every team of the context that wants help, and perhaps others, until NULL. */
static inline struct team *team_first(struct thread_context *context)
{
    /* seq_cst, here and below: pairs with team_open(), as the table's loads do with its stores. */
    return LOAD(context->teams, SEQ_CST);
}

static inline struct team *team_next(struct thread_context *context, struct team *team)
{
    struct team *next = LOAD(team->next, SEQ_CST);
    if (next)
        return next;
    struct tree_link *leaf =
        team->is_listed ? tree_first(&context->team_tree) : tree_next(&team->leaf);
    return leaf ? CONTAINER_OF(leaf, struct team, leaf) : NULL;
}

/* What to pass to team_join(), or 0 if no helper is wanted. */
uint64_t team_vacancy(struct team *team);

bool team_is_joinable(struct team *team, int64_t now);

bool team_join(struct team *team, uint64_t vacancy);

/* After a join, outside the read section: help, and leave. The context must have a scope
 * reserved. */
void team_help(struct thread_context *context, struct team *team);

void team_free_spares(struct thread_context *context);

#endif
