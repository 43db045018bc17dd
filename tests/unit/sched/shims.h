/* shims.h: watch, and refuse, what the library asks of the system.
 *
 * The linker's --wrap sends the static library's calls here. Each test is a process of its own,
 * so it starts with nothing counted and nothing refused.
 */
#ifndef SCHED_SHIMS_H
#define SCHED_SHIMS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A resource that can be made to run out. */
struct supply {
    atomic_size_t requests;
    atomic_size_t refusals;
    atomic_size_t limit; /* requests from this number on are refused */
};

/* Grant `count` more requests and refuse the rest, until supply_restore(). */
void supply_limit(struct supply *supply, size_t count);
void supply_restore(struct supply *supply);

extern struct supply memory_supply;
extern struct supply thread_supply;
extern struct supply membarrier_supply;

extern atomic_size_t locks_taken;
extern atomic_size_t system_calls;
extern atomic_size_t slow_paths; /* of spawn and sync */
extern atomic_size_t sleeps_begun;

/* Threads that are now in a futex wait that has no time-out. */
extern atomic_size_t sound_sleepers;

/* If set, this thread calls it after each futex wake, as if it had been preempted there. */
extern _Thread_local void (*after_waking)(void);

/* If set, this thread calls it at the end of each pthread_create(), whether that succeeds or not.
 */
extern _Thread_local void (*after_starting)(void);

#endif
