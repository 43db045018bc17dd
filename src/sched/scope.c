#include "sched/scope.h"

void scope_init(struct scope *scope, struct scope *parent, struct context context,
                struct lane *waiter, const void *key)
{
    /* release: pairs with claim_covers(), whose stale walk must not reach raw memory. The rest
     * is published with the scope's first task. */
    STORE(scope->parent, parent, RELEASE);
    STORE(scope->depth, scope_depth(parent) + 1, RELAXED);
    STORE(scope->key, key, RELAXED);
    scope->waiter = waiter;
    scope->context = context;
}

bool claim_covers(struct claim claim, const struct scope *scope)
{
    if (!claim.key)
        return true;
    /* Counting the steps ends a walk that reuse has bent into a circle. */
    for (size_t depth = scope_depth(scope); scope && depth > claim.depth; depth--)
        scope = LOAD(scope->parent, ACQUIRE);
    return scope && LOAD(scope->key, RELAXED) == claim.key;
}
