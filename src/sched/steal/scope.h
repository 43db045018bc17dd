/* scope.h: what a task descends from, and what it inherits.
 *
 * A scope begins where work changes hands or environment: at a steal, in a team, in skua_run(). It
 * is the label of every task that is spawned inside, so a spawn pays nothing for it, and a thief
 * can read it without the owner's help.
 *
 * S1  A scope outlives its tasks, and one with a key outlives the scopes inside it.
 * S2  A scope's memory stays a scope until it is freed through RCU. So the chain above a task that
 *     is not yet ours can be walked, and may yield nonsense; but if the steal then succeeds, S1
 *     held throughout and the walk was true.
 * S3  Only a scope with a key, where work changes hands, is a parent or adds to the depth. So one
 *     thread's nesting lengthens no chain, and its scopes may end in any order.
 */
#pragma once

#include "os/atomics.h"
#include "os/fp_mode.h"
#include "os/rcu.h"
#include "sync/stop.h"

struct sched;
struct victim;

/* A pool that cannot finish before the work in hand does, whichever thread has come to run it.
 * The work's own pool need not be listed. */
struct pool_chain {
    const struct sched *sched;
    const struct pool_chain *outer;
};

/* What a thread computes under, and its helpers with it. */
struct environment {
    struct stop *stop;
    const struct pool_chain *pool_chain;
    fp_mode fp;
};

struct scope {
    ATOMIC(struct scope *) parent;
    ATOMIC(size_t) depth;
    /* `waiter` cannot get past its wait for `key` until this scope ends. Both may be NULL. */
    ATOMIC(const void *) key;
    struct victim *waiter;
    struct environment env;

    /* The rest is for the thread whose context has the scope: see frame.h. */
    size_t tasks; /* unsynced, and true only while it is not the context's label */
    bool is_closed;
    bool lacks_fp;                  /* the mode in its environment has yet to be read */
    size_t *sealed_count;           /* of the open scopes in the sealed frame around it, or NULL */
    struct pool_chain *chain_links; /* storage for its environment */
    size_t chain_capacity;
    struct scope *next_spare;
    struct retired retired;
};

/* The work that one thread may run: all that lies inside the scope of `key`, or anything at all
 * if that is NULL. */
struct steal_filter {
    const void *key;
    size_t depth; /* of that scope */
};

bool pool_chain_includes(const struct pool_chain *pool_chain, const struct sched *sched);

/* Begin a scope inside `outer`. */
void scope_init(struct scope *scope, struct scope *outer, struct environment env,
                struct victim *waiter, const void *key);

/* In a read section (S2). */
bool steal_filter_admits(struct steal_filter filter, const struct scope *scope);

static inline void scope_read_fp(struct scope *scope)
{
    scope->env.fp = fp_mode_get();
    scope->lacks_fp = false;
}

static inline size_t scope_depth(const struct scope *scope)
{
    /* relaxed: see S2. */
    return LOAD(scope->depth, RELAXED);
}
