#include "sched/scope.h"

void scope_init(struct scope *scope, struct scope *parent, struct context context,
                struct lane *waiter, const void *key)
{
    /* release: pairs with reach_covers(), whose stale walk must not reach raw memory. The rest
     * is published with the scope's first task. */
    STORE(scope->parent, parent, RELEASE);
    STORE(scope->depth, scope_depth(parent) + 1, RELAXED);
    STORE(scope->key, key, RELAXED);
    scope->waiter = waiter;
    scope->context = context;
}

bool reach_covers(struct reach reach, const struct scope *scope)
{
    if (!reach.key)
        return true;
    /* Counting the steps ends a walk that reuse has bent into a circle. */
    for (size_t depth = scope_depth(scope); scope && depth > reach.depth; depth--)
        scope = LOAD(scope->parent, ACQUIRE);
    return scope && LOAD(scope->key, RELAXED) == reach.key;
}
