/* rcu.h: freeing what other threads read without locks, on liburcu's bp flavour.
 *
 * Read sections nest, are short, and run no task. A forked child stays out of liburcu, whose locks
 * it may have inherited in any state: there, retired memory waits until its pool is destroyed.
 */
#ifndef SKUA_OS_RCU_H
#define SKUA_OS_RCU_H

#include <stdbool.h>

/* Part of an object that is no longer reachable, but that readers may still be looking at. */
struct retired {
    struct retired *next;
    void (*dispose)(struct retired *self);
};

/* A thread's first read section takes a lock inside liburcu. */
void rcu_enter(void);
void rcu_leave(void);

bool rcu_can_wait(void);

/* Return once every read section that had begun has ended. This can take milliseconds. */
void rcu_wait_for_readers(void);

#endif
