#include "sched/scope.h"

bool enclosure_includes(const struct enclosure *enclosure, const struct sched *sched)
{
    while (enclosure && enclosure->sched != sched)
        enclosure = enclosure->outer;
    return enclosure != NULL;
}

void scope_init(struct scope *scope, struct scope *outer, struct context context,
                struct lane *waiter, const void *key)
{
    /* relaxed: `outer` is alive, and was published to us with our work. */
    struct scope *parent = LOAD(outer->key, RELAXED) ? outer : LOAD(outer->parent, RELAXED);
    /* release: pairs with reach_covers(), whose stale walk must not reach raw memory. The rest
     * is published with the scope's first task. */
    STORE(scope->parent, parent, RELEASE);
    STORE(scope->depth, scope_depth(outer) + (key != NULL), RELAXED);
    STORE(scope->key, key, RELAXED);
    scope->waiter = waiter;
    scope->context = context;
    scope->lacks_fp = false;
}

bool reach_covers(struct reach reach, const struct scope *scope)
{
    if (!reach.key)
        return true;
    size_t depth = scope_depth(scope) + !LOAD(scope->key, RELAXED); /* a step more (S3) */
    /* Counting the steps ends a walk that reuse has bent into a circle. */
    for (; scope && depth > reach.depth; depth--)
        scope = LOAD(scope->parent, ACQUIRE);
    return scope && LOAD(scope->key, RELAXED) == reach.key;
}
