/* thread_settings.h: what every thread of a pool is given, whichever thread starts it (P13).
 *
 * A new thread compares what it has inherited with these, and changes only what differs.
 */
#pragma once

#include "os/fp_mode.h"
#include "os/placement.h"
#include "os/priority.h"
#include "os/thread.h"

#include <skua/config.h>

/* In skua_config.flags_: the creator is whoever came first, so the main thread stands in for it. */
#define CONFIG_OF_PROCESS 1U

struct thread_settings {
    char name[THREAD_NAME_SIZE];
    size_t stack_size;
    uint64_t open_signals;
    fp_mode fp;
    struct priority priority;
    bool pin_workers;
    struct placement placement; /* the only part that changes */
};

/* What the kernel would refuse of the CPUs and the priority that `config` asks for, or NULL. To
 * find out, a thread may have to be started and joined. */
const char *thread_settings_objection(const skua_config *config);

/* From a resolved config, into zeroed memory. */
void thread_settings_init(struct thread_settings *settings, const skua_config *config);

/* Once every thread that was started with them has been joined. */
void thread_settings_destroy(struct thread_settings *settings);

/* How many CPUs the threads can keep busy now. It reads a few files. */
unsigned thread_settings_count_cpus(struct thread_settings *settings);

/* A worker runs the program's code. A service thread runs none, so it has a stack of its own size,
 * opens no signal, and is never pinned to one CPU. An extra thread is a worker but for the last. */
struct thread_role {
    const char *suffix; /* static text that ends its name; NULL for a worker */
    bool is_service;
    size_t number; /* a worker's */
    size_t least_stack;
};

#define SERVICE_THREAD(name) ((struct thread_role){.suffix = (name), .is_service = true})
#define EXTRA_THREAD(stack) ((struct thread_role){.suffix = "gang", .least_stack = (stack)})
#define WORKER_THREAD(index) ((struct thread_role){.number = (index)})

/* Start a thread that has `settings` by the time it calls entry(arg), and is to be joined with
 * thread_join(). False if there is none to be had. Any lock may be held. */
bool thread_start_with(pthread_t *thread, struct thread_settings *settings, struct thread_role role,
                       void *(*entry)(void *), void *arg);
