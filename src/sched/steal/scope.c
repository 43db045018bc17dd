#include "sched/steal/scope.h"

bool pool_chain_includes(const struct pool_chain *pool_chain, const struct sched *sched)
{
    while (pool_chain && pool_chain->sched != sched)
        pool_chain = pool_chain->outer;
    return pool_chain != NULL;
}

void scope_init(struct scope *scope, struct scope *outer, struct environment env,
                struct victim *waiter, const void *key)
{
    /* relaxed: `outer` is alive, and was published to us with our work. */
    struct scope *parent = LOAD(outer->key, RELAXED) ? outer : LOAD(outer->parent, RELAXED);
    /* release: pairs with steal_filter_admits(), whose stale walk must not reach raw memory. The
     * rest is published with the scope's first task. */
    STORE(scope->parent, parent, RELEASE);
    STORE(scope->depth, scope_depth(outer) + (key != NULL), RELAXED);
    STORE(scope->key, key, RELAXED);
    scope->waiter = waiter;
    scope->env = env;
    scope->lacks_fp = false;
}

bool steal_filter_admits(struct steal_filter filter, const struct scope *scope)
{
    if (!filter.key)
        return true;
    size_t depth = scope_depth(scope) + !LOAD(scope->key, RELAXED); /* a step more (S3) */
    /* Counting the steps ends a walk that reuse has bent into a circle. */
    for (; scope && depth > filter.depth; depth--)
        scope = LOAD(scope->parent, ACQUIRE);
    return scope && LOAD(scope->key, RELAXED) == filter.key;
}
