/* observe.h: what is seen of a Skua pool after each step. Pool.java is its twin. */
#ifndef JDK_OBSERVE_H
#define JDK_OBSERVE_H

#include <skua.h>

/* Hooks that count their calls, from zero. */
skua_hooks counting_hooks(void);

/* The scenario language's word for a status. */
const char *status_word(skua_status status);

/* Wait until nothing more will happen before the next step, and print the counters and jobs. */
void observe(skua_pool *pool, bool starts_race);

#endif
