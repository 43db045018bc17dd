/* blocked.h: what holds up a running job, and that its one dependency cannot stand for.
 *
 * They are its waits for any of several things or for a permit, the waits of its tasks on other
 * threads, and the jobs that it runs on top of itself. Each is listed in the job's pool, where a
 * waiter for that job can ask it what it needs.
 */
#pragma once

#include "executor/future.h"

#include <pthread.h>

#define BLOCKED_LISTS 64

struct blocked_wait {
    skua_future *job; /* NULL unless it is listed */
    struct blocked_wait *next;
    struct blocked_wait **link; /* that points to it */
    uint64_t search;            /* the last to have visited it */
};

struct blocked_waits {
    pthread_mutex_t lock;                      /* guards the lists and what is in them */
    struct blocked_wait *lists[BLOCKED_LISTS]; /* by the address of the job */
};

/* `job` is job_enclosing(). Its followers are woken. */
void blocked_add(struct blocked_wait *wait, skua_future *job);

/* Nobody visits it afterwards. It need not have been listed. */
void blocked_remove(struct blocked_wait *wait);

/* Call visit(), under the lock, for each wait of `job` that is new to `search`, until it is true.
 * The caller has a handle of `job`, and must follow it first to hear of later ones. */
bool blocked_visit(skua_future *job, uint64_t search,
                   bool (*visit)(struct blocked_wait *wait, void *arg), void *arg);
