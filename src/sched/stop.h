/* stop.h: a sticky request to stop, which also holds for everything inside. */
#ifndef SKUA_SCHED_STOP_H
#define SKUA_SCHED_STOP_H

#include "os/atomics.h"

struct stop {
    ATOMIC(uint64_t) word; /* STOP_RAISED, and the listeners that it must wake */
    struct stop *outer;
};

#define STOP_RAISED UINT64_C(1)

void stop_raise(struct stop *stop);

/* Whether this very one has been raised. */
static inline bool stop_is_own_raised(struct stop *stop)
{
    /* acquire: pairs with stop_raise(), for the reason that its caller may have stored. */
    return LOAD(stop->word, ACQUIRE) & STOP_RAISED;
}

/* Whether it, or one around it, has. `stop` may be NULL, here and below. */
bool stop_is_raised(struct stop *stop);

/* The same, having asked to be woken when that changes (listen.h). */
bool stop_listen(struct stop *stop, uint64_t bit);

/* Whether `outer` is `stop` or one of those around it. */
bool stop_is_within(const struct stop *stop, const struct stop *outer);

#endif
