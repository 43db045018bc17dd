#include "executor/blocked.h"

#include "executor/executor.h"
#include "os/hazard.h"

static struct blocked_waits *waits_of(const skua_future *job)
{
    return &future_executor(job)->blocked;
}

static struct blocked_wait **list_of(const skua_future *job)
{
    return &waits_of(job)->lists[(uintptr_t)job / sizeof *job % BLOCKED_LISTS];
}

void blocked_add(struct blocked_wait *wait, skua_future *job)
{
    if (future_is_orphaned(job)) /* the lock may have been copied while it was held */
        return;
    struct blocked_wait **list = list_of(job);
    pthread_mutex_lock(&waits_of(job)->lock);
    *wait = (struct blocked_wait){.job = job, .next = *list, .link = list};
    if (wait->next)
        wait->next->link = &wait->next;
    *list = wait;
    pthread_mutex_unlock(&waits_of(job)->lock);
    future_note_blocked(job);
}

void blocked_remove(struct blocked_wait *wait)
{
    skua_future *job = wait->job;
    if (!job || future_is_orphaned(job))
        return;
    pthread_mutex_lock(&waits_of(job)->lock);
    *wait->link = wait->next;
    if (wait->next)
        wait->next->link = wait->link;
    wait->job = NULL;
    pthread_mutex_unlock(&waits_of(job)->lock);
}

bool blocked_visit(skua_future *job, uint64_t search,
                   bool (*visit)(struct blocked_wait *wait, void *arg), void *arg)
{
    bool is_found = false;
    /* The job's pool is there until the job settles, and then while a hazard protects it. */
    hazard_protect(future_executor(job));
    if (future_may_be_blocked(job) && !future_is_orphaned(job)) {
        pthread_mutex_lock(&waits_of(job)->lock);
        for (struct blocked_wait *wait = *list_of(job); wait && !is_found; wait = wait->next) {
            if (wait->job == job && wait->search != search) {
                wait->search = search;
                is_found = visit(wait, arg);
            }
        }
        pthread_mutex_unlock(&waits_of(job)->lock);
    }
    hazard_clear(future_executor(job));
    return is_found;
}
