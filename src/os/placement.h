/* placement.h: the CPUs of a pool's threads.
 *
 * They are those that the config lists, or else the process's, read again whenever a thread starts
 * or they are counted. Pinned workers are kept spread: no CPU has two more of them than another.
 */
#pragma once

#include "os/process_cpus.h"

#include <pthread.h>

/* On the stack of a worker that has a CPU to itself. */
struct pinned_thread {
    struct pinned_thread *next;
    pid_t id;
    unsigned cpu;
};

struct placement {
    pthread_mutex_t lock; /* for all of it. No other is taken under it. */
    struct process_cpus cpus;
    bool is_listed;
    struct pinned_thread *pinned;
};

/* `cpus` is NULL for the process's. */
void placement_init(struct placement *placement, const unsigned *cpus, size_t count);
void placement_destroy(struct placement *placement);

/* 0 if it is unknown. */
unsigned placement_count(struct placement *placement);

/* Give the calling thread all of the CPUs. */
void placement_adopt(struct placement *placement);

/* Give it one of the least used, until placement_unpin(): CPU number `turn` of them, if that is. */
void placement_pin(struct placement *placement, struct pinned_thread *self, size_t turn);
void placement_unpin(struct placement *placement, struct pinned_thread *self);
