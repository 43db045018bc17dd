/* stop.h: a sticky request to stop, which also holds for everything inside.
 *
 * A job has a plain `struct stop`, at most two steps from its pool's. Whatever can nest without
 * limit, such as a group, has a `struct stop_scope`. No plain one lies inside a scope.
 */
#pragma once

#include "os/atomics.h"

struct parker;

struct stop {
    ATOMIC(uint64_t) word; /* the flags below, and the parkers that it must wake */
    struct stop *outer;
};

#define STOP_RAISED UINT64_C(1)
#define STOP_IS_SCOPE UINT64_C(2)
#define STOP_IS_RELIED_ON UINT64_C(4) /* by the verdict of a scope inside it */

/* A request that takes constant time to check, however deep it lies. */
struct stop_scope {
    struct stop stop;
    struct stop *job;         /* a plain request that holds here too, or NULL */
    int64_t deadline;         /* from which it counts as raised: its own, or an earlier outer one */
    size_t depth;             /* among scopes, from 1 */
    ATOMIC(uint64_t) verdict; /* of the last walk: raised, or when it was clear */
};

/* `outer` may be NULL, and `deadline` NEVER. */
void stop_scope_init(struct stop_scope *scope, struct stop *outer, int64_t deadline);

void stop_raise(struct stop *stop);

/* Whether this very one has been raised. */
static inline bool stop_is_own_raised(struct stop *stop)
{
    /* acquire: pairs with stop_raise(), for the reason that its caller may have stored. */
    return LOAD(stop->word, ACQUIRE) & STOP_RAISED;
}

/* Whether it, or one around it, has, or is past its deadline. `stop` may be NULL from here on. */
bool stop_is_raised(struct stop *stop);

/* Whether one of them has been raised, having asked to be woken when that changes (parking_lot.h).
 * Nothing wakes it at stop_deadline(). */
bool stop_register(struct stop *stop, struct parker *parker);

int64_t stop_deadline(struct stop *stop);

/* Whether `outer` is `stop` or one of those around it. If `outer` is a scope, this takes as many
 * steps as `stop` lies deeper. */
bool stop_is_within(struct stop *stop, struct stop *outer);
