/* reaper.h: who waits for grace periods, so that no thread with work to do has to.
 *
 * Retired memory and exited workers collect on a list. When they weigh enough, a small thread
 * starts, waits for the readers, frees the memory, joins the workers, and exits again.
 */
#pragma once

#include "os/rcu.h"
#include "os/thread_exit.h"
#include "os/thread_settings.h"

/* The weight, in bytes, that is worth a thread. */
#define REAPER_THRESHOLD ((size_t)256 << 10)

struct reaper {
    pthread_mutex_t lock; /* guards the rest */
    struct retired *list;
    size_t weight;
    bool running;
    bool joinable;
    pthread_t thread;
    struct thread_exit exit;
    struct thread_settings *settings;
};

void reaper_init(struct reaper *reaper, struct thread_settings *settings);

/* Any thread, also in a read section. It may start a thread. */
void reaper_add(struct reaper *reaper, struct retired *retired, size_t weight);

/* Dispose of what is left. No reader may remain. */
void reaper_destroy(struct reaper *reaper);
