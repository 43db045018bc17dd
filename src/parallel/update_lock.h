/* update_lock.h: keeps apart the tasks that update one key.
 *
 * No thread waits for it. A task that finds it held is put in line, and its holder hands the lock
 * to the oldest in line, which it then makes ready.
 */
#pragma once

#include "parallel/participant.h"

/* Free when zeroed. */
struct update_lock {
    /* NULL if it is free. Otherwise the tasks that have come lately, newest first, in a list that
     * ends in the lock's own address. */
    ATOMIC(struct node *) newcomers;
    struct node *line; /* the holder's: those that came before, oldest first */
};

static inline struct node *update_lock_end(struct update_lock *lock)
{
    return (struct node *)(void *)lock;
}

/* False if `task` has been put in line, after which the caller must not touch it. */
static inline bool update_lock_take(struct update_lock *lock, struct node *task)
{
    /* acq_rel: pairs with update_lock_pass_on(), for the last holder's writes and for the task. */
    struct node *newest = NULL;
    do
        task->next = newest;
    while (!CAS(lock->newcomers, newest, newest ? task : update_lock_end(lock), ACQ_REL));
    return newest == NULL;
}

/* Returns the task that holds it now, or NULL. */
static inline struct node *update_lock_pass_on(struct update_lock *lock)
{
    struct node *end = update_lock_end(lock);
    struct node *newest = end;
    if (!lock->line) {
        /* release and acquire: pair with update_lock_take(). */
        if (CAS(lock->newcomers, newest, NULL, RELEASE))
            return NULL;
        newest = EXCHANGE(lock->newcomers, end, ACQUIRE);
    }
    for (struct node *older; newest != end; newest = older) {
        older = newest->next;
        newest->next = lock->line;
        lock->line = newest;
    }
    struct node *oldest = lock->line;
    lock->line = oldest->next;
    return oldest;
}
