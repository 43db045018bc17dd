/* rcu.h: freeing what other threads read without locks, on liburcu's bp flavour.
 *
 * Read sections nest, are short, and run no task. The program may use liburcu too, and bp is the
 * only flavour in which both may register one thread. Its locks are shared with the program, and
 * its fork handlers cannot be installed twice, so Skua installs none and keeps two rules.
 *
 * U1  No fork copies a lock that a child's exit() needs. liburcu takes one when a thread registers,
 *     and when that thread exits. So only workers register, and they defer forks at both moments.
 * U2  A child that has lost threads never calls liburcu, whose locks and readers may be theirs.
 *
 * A thread that is not registered reads under read_counts.h, and a grace period covers both kinds.
 */
#pragma once

#include <stdbool.h>

/* Part of an object that is no longer reachable, but that readers may still be looking at. */
struct retired {
    struct retired *next;
    void (*dispose)(struct retired *self);
};

/* For a new worker, which must end with thread_exit_begin(). Its first read section then takes
 * locks inside liburcu. */
void rcu_mark_worker(void);

/* Outside any section: read under the counts from now on. The program's thread-local destructors
 * may use Skua, and must not register a thread whose exit has begun. */
void rcu_unmark_worker(void);

/* Whether this thread reads under liburcu, which will take its locks again when it exits. */
bool rcu_is_registered(void);

void rcu_enter(void);
void rcu_leave(void);

/* Return once every read section that had begun has ended. This can take milliseconds. */
void rcu_wait_for_readers(void);
