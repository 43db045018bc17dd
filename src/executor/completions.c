/* completions.c: a list of settled futures, each put there by a watcher.
 *
 * C1  The beacon, if there is one, is lit exactly while the list is not empty.
 * C2  The queue is freed by whoever leaves it destroyed, with no watcher still to come.
 */
#include "executor/watch.h"
#include "os/beacon.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/thread.h"
#include "sched/listen.h"

#include <skua/completions.h>

struct completion {
    struct watcher watcher;
    skua_completions *queue;
    void *tag;
    struct completion *next;
};

struct skua_completions {
    unsigned process_generation;
    ATOMIC(uint64_t) takers; /* see listen.h. They look under the lock, which orders the rest. */

    pthread_mutex_t lock; /* guards all that follows */
    struct completion *oldest;
    struct completion *newest;
    size_t count; /* in the list, or still to come */
    int beacon;
    bool is_destroyed;
};

/* Its lock may have been copied while it was held, and its beacon is the parent's too. */
static bool is_inherited(const skua_completions *queue)
{
    return queue->process_generation != process_generation;
}

static skua_status usability(const skua_completions *queue)
{
    if (!queue)
        return SKUA_INVALID;
    return is_inherited(queue) ? SKUA_SHUTDOWN : SKUA_OK;
}

static void unlock_and_free_if_unused(skua_completions *queue)
{
    bool unused = queue->is_destroyed && queue->count == 0;
    pthread_mutex_unlock(&queue->lock);
    if (unused) {
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
}

/* Not under the lock: the release of a failure that nobody has read calls the failure handler. */
static void discard(struct completion *list)
{
    for (struct completion *next; list; list = next) {
        next = list->next;
        skua_future_release(list->watcher.future);
        free(list);
    }
}

static void append(skua_completions *queue, struct completion *completion)
{
    if (queue->oldest) {
        queue->newest->next = completion;
    } else {
        queue->oldest = completion;
        beacon_set(queue->beacon, true);
    }
    queue->newest = completion;
}

static void arrive(struct watcher *watcher, skua_future *future)
{
    (void)future;
    struct completion *completion = CONTAINER_OF(watcher, struct completion, watcher);
    skua_completions *queue = completion->queue;
    pthread_mutex_lock(&queue->lock);
    bool wanted = !queue->is_destroyed;
    if (wanted)
        append(queue, completion);
    else
        queue->count--;
    const void *address = &queue->takers;
    uint64_t takers = EXCHANGE(queue->takers, 0, SEQ_CST);
    unlock_and_free_if_unused(queue);
    listeners_ring(address, takers);
    if (!wanted)
        discard(completion);
}

skua_status skua_completions_create(skua_completions **queue)
{
    if (!queue)
        return SKUA_INVALID;
    *queue = (skua_completions *)calloc(1, sizeof **queue);
    if (!*queue)
        return SKUA_NO_RESOURCES;
    (*queue)->process_generation = process_generation;
    (*queue)->beacon = NO_BEACON;
    pthread_mutex_init(&(*queue)->lock, NULL);
    return SKUA_OK;
}

skua_status skua_completions_add(skua_completions *queue, skua_future *future, void *tag)
{
    skua_status status = future ? usability(queue) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    if (future_is_orphaned(future))
        return SKUA_SHUTDOWN;
    struct completion *completion = (struct completion *)malloc(sizeof *completion);
    if (!completion)
        return SKUA_NO_RESOURCES;
    *completion = (struct completion){.watcher.notify = arrive, .queue = queue, .tag = tag};
    pthread_mutex_lock(&queue->lock);
    queue->count++;
    pthread_mutex_unlock(&queue->lock);
    watch(future, &completion->watcher);
    return SKUA_OK;
}

struct take {
    skua_completions *queue;
    struct completion *taken;
};

static bool try_take(void *arg, struct listener *listener)
{
    struct take *take = arg;
    skua_completions *queue = take->queue;
    listeners_join(&queue->takers, listener);
    pthread_mutex_lock(&queue->lock);
    take->taken = queue->oldest;
    if (take->taken) {
        queue->oldest = take->taken->next;
        queue->count--;
        if (!queue->oldest)
            beacon_set(queue->beacon, false);
    }
    pthread_mutex_unlock(&queue->lock);
    return take->taken != NULL;
}

skua_status skua_completions_take(skua_completions *queue, int64_t timeout_ns, skua_future **future,
                                  void **tag)
{
    struct take take = {.queue = queue};
    struct patience patience = {.deadline = deadline_after(timeout_ns),
                                .stoppable = timeout_ns > 0};
    skua_status status = usability(queue);
    if (status == SKUA_OK)
        status = listen_until(try_take, &take, patience);

    skua_future *handle = take.taken ? take.taken->watcher.future : NULL;
    if (tag)
        *tag = take.taken ? take.taken->tag : NULL;
    if (future)
        *future = handle;
    else
        skua_future_release(handle);
    free(take.taken);
    return status;
}

size_t skua_completions_count(skua_completions *queue)
{
    if (usability(queue) != SKUA_OK)
        return 0;
    pthread_mutex_lock(&queue->lock);
    size_t count = queue->count;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

skua_status skua_completions_fd(skua_completions *queue, int *fd)
{
    if (fd)
        *fd = NO_BEACON;
    skua_status status = fd ? usability(queue) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    pthread_mutex_lock(&queue->lock);
    if (queue->beacon == NO_BEACON) {
        queue->beacon = beacon_open();
        if (queue->oldest)
            beacon_set(queue->beacon, true);
    }
    *fd = queue->beacon;
    pthread_mutex_unlock(&queue->lock);
    return *fd != NO_BEACON ? SKUA_OK : SKUA_NO_RESOURCES;
}

void skua_completions_destroy(skua_completions *queue)
{
    if (usability(queue) != SKUA_OK)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_destroyed = true;
    beacon_close(queue->beacon);
    struct completion *untaken = queue->oldest;
    for (struct completion *each = untaken; each; each = each->next)
        queue->count--;
    unlock_and_free_if_unused(queue);
    discard(untaken);
}
