/* tour.h: a short program that makes every kind of call, and checks every result. */
#ifndef HOSTILE_TOUR_H
#define HOSTILE_TOUR_H

#include <skua.h>
#include <stdatomic.h>

/* While this is false, SKUA_NO_RESOURCES is a failure of the test. */
extern atomic_bool tour_may_be_refused;

/* Fork/join, loops and algorithms, groups, gangs, and streams. */
void tour_tasks(skua_pool *pool);

/* Jobs of every kind, and the completion queue. The pool must have room for 64. */
void tour_jobs(skua_pool *pool);

/* Both, in a pool that is created, resized and destroyed for them. */
void tour_new_pool(void);

/* Both, in a self-sizing pool and on a timeline. One thread at a time. */
void tour_observed_pool(void);

/* True for SKUA_OK, and false for a refusal that is allowed. Anything else fails the test. */
#define GRANTED(call) tour_granted(call, #call, __FILE__, __LINE__)

bool tour_granted(skua_status status, const char *call, const char *file, int line);

#endif
