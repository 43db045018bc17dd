#include "sync/reaper.h"

void reaper_init(struct reaper *reaper, struct thread_settings *settings)
{
    pthread_mutex_init(&reaper->lock, NULL);
    reaper->settings = settings;
}

static void dispose_all(struct retired *list)
{
    while (list) {
        struct retired *next = list->next;
        list->dispose(list);
        list = next;
    }
}

/* NULL tells the reaper to exit. */
static struct retired *next_batch(struct reaper *reaper)
{
    pthread_mutex_lock(&reaper->lock);
    struct retired *batch = reaper->list;
    reaper->list = NULL;
    reaper->weight = 0;
    reaper->running = batch != NULL;
    pthread_mutex_unlock(&reaper->lock);
    return batch;
}

static void *reap(void *arg)
{
    struct reaper *reaper = arg;
    for (struct retired *batch; (batch = next_batch(reaper));) {
        rcu_wait_for_readers();
        dispose_all(batch);
    }
    thread_exit_begin(&reaper->exit);
    return NULL;
}

void reaper_add(struct reaper *reaper, struct retired *retired, size_t weight)
{
    pthread_mutex_lock(&reaper->lock);
    retired->next = reaper->list;
    reaper->list = retired;
    reaper->weight += weight;
    if (reaper->weight >= REAPER_THRESHOLD && !reaper->running) {
        if (reaper->joinable)
            thread_exit_await(&reaper->exit, reaper->thread); /* it has only to return */
        /* If there is no thread to be had, the next addition tries again. */
        reaper->running = thread_start_with(&reaper->thread, reaper->settings,
                                            SERVICE_THREAD("reap"), reap, reaper);
        reaper->joinable = reaper->running;
    }
    pthread_mutex_unlock(&reaper->lock);
}

void reaper_destroy(struct reaper *reaper)
{
    if (reaper->joinable)
        thread_exit_await(&reaper->exit, reaper->thread);
    dispose_all(reaper->list);
    pthread_mutex_destroy(&reaper->lock);
}
