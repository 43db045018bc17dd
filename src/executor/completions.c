/* completions.c: a list of settled futures, each put there by a continuation.
 *
 * E1  The eventfd, if there is one, is readable exactly while the list is not empty.
 * E2  The queue is freed by whoever leaves it destroyed, with no continuation still to come.
 */
#include "executor/continuation.h"
#include "executor/wait.h"
#include "os/event_fd.h"
#include "os/memory.h"
#include "os/process.h"
#include "sync/wait_queue.h"

#include <skua/completions.h>

/* Unless it may have to run one, a taker looks at no more of the pending jobs than this. */
#define EARLY_PROPOSALS 64

struct completion {
    struct continuation continuation;
    skua_completions *queue;
    skua_future *future;
    void *tag;
    struct completion *next;
    struct completion *previous;
};

struct list {
    struct completion *oldest;
    struct completion *newest;
};

struct skua_completions {
    unsigned process_generation;
    /* Takers look under the lock, which orders the rest. */
    struct wait_queue takers;
    ATOMIC(uint64_t) additions; /* the parkers of takers that may have to run a job */
    ATOMIC(uint64_t) emptying;  /* of `arrived`: see reveal_pending() */
    /* Takers that could all run the same jobs. Only the first looks for one, and follows the
     * pending futures, or else each arrival would wake them all. */
    struct wait_queue searchers;

    pthread_mutex_t lock; /* guards all that follows */
    const struct sched *searchers_pool;
    struct list arrived;
    struct list pending;
    size_t count; /* in both lists */
    uint64_t arrivals;
    int event_fd;
    bool is_destroyed;
};

static void append(struct list *list, struct completion *completion)
{
    completion->next = NULL;
    completion->previous = list->newest;
    *(list->newest ? &list->newest->next : &list->oldest) = completion;
    list->newest = completion;
}

static void unlink_from(struct list *list, struct completion *completion)
{
    *(completion->previous ? &completion->previous->next : &list->oldest) = completion->next;
    *(completion->next ? &completion->next->previous : &list->newest) = completion->previous;
}

/* Its lock may have been copied while it was held, and its eventfd is the parent's too. */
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
        wait_queue_destroy(&queue->takers);
        wait_queue_destroy(&queue->searchers);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
}

/* Not under the lock: the release of a failure that nobody has read calls the failure handler. */
static void discard(struct completion *list)
{
    for (struct completion *next; list; list = next) {
        next = list->next;
        skua_future_release(list->future);
        free(list);
    }
}

static void arrive(struct continuation *continuation, skua_future *future)
{
    (void)future;
    struct completion *completion = CONTAINER_OF(continuation, struct completion, continuation);
    skua_completions *queue = completion->queue;
    pthread_mutex_lock(&queue->lock);
    unlink_from(&queue->pending, completion);
    queue->arrivals++;
    if (queue->is_destroyed) {
        queue->count--;
        unlock_and_free_if_unused(queue);
        completion->next = NULL;
        discard(completion);
        return;
    }
    if (!queue->arrived.oldest)
        event_fd_set(queue->event_fd, true);
    append(&queue->arrived, completion);
    const void *address = &queue->takers.parkers;
    uint64_t takers = EXCHANGE(queue->takers.parkers, 0, SEQ_CST);
    pthread_mutex_unlock(&queue->lock);
    parkers_unpark(address, takers);
}

skua_status skua_completions_create(skua_completions **queue)
{
    if (!queue)
        return SKUA_INVALID;
    *queue = (skua_completions *)calloc(1, sizeof **queue);
    if (!*queue)
        return SKUA_NO_RESOURCES;
    (*queue)->process_generation = process_generation;
    (*queue)->event_fd = NO_EVENT_FD;
    wait_queue_init(&(*queue)->takers);
    wait_queue_init(&(*queue)->searchers);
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
    *completion = (struct completion){{.notify = arrive}, queue, future, tag, NULL, NULL};
    pthread_mutex_lock(&queue->lock);
    append(&queue->pending, completion);
    queue->count++;
    pthread_mutex_unlock(&queue->lock);
    parkers_notify(&queue->additions);
    continuation_add(future, &completion->continuation);
    return SKUA_OK;
}

/* NULL if none has arrived. */
static struct completion *take_oldest(skua_completions *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct completion *oldest = queue->arrived.oldest;
    if (oldest) {
        unlink_from(&queue->arrived, oldest);
        queue->count--;
        if (!queue->arrived.oldest) {
            event_fd_set(queue->event_fd, false);
            parkers_notify(&queue->emptying);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return oldest;
}

static bool has_arrival(skua_completions *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool has_one = queue->arrived.oldest != NULL;
    pthread_mutex_unlock(&queue->lock);
    return has_one;
}

struct taker {
    struct wait wait;
    skua_completions *queue;
    struct waiter waiter;
    bool is_in_queue;
    bool is_first; /* when it last tried, so that any later arrival wakes it */
    struct waiter searcher;
    bool is_searcher;
    struct completion *taken;
};

/* It cannot take its turn while it runs a job, nor once it has gone. */
static void leave_takers(struct wait *wait)
{
    struct taker *take = CONTAINER_OF(wait, struct taker, wait);
    skua_completions *queue = take->queue;
    if (take->is_in_queue && wait_queue_leave(&queue->takers, &take->waiter) && has_arrival(queue))
        wait_queue_notify(&queue->takers);
    take->is_in_queue = false;
    if (take->is_searcher && wait_queue_leave(&queue->searchers, &take->searcher))
        wait_queue_notify(&queue->searchers);
    take->is_searcher = false;
}

/* Whether a taker that has the same remedies searches in its place, and will wake it to go on. */
static bool leaves_search_to_another(struct taker *take, struct parker *parker)
{
    skua_completions *queue = take->queue;
    const struct sched *pool = thread_sole_pool();
    if (!take->is_searcher && pool && take->wait.timeout.deadline == NEVER &&
        !take->wait.deputised) {
        pthread_mutex_lock(&queue->lock);
        if (wait_queue_length(&queue->searchers) == 0)
            queue->searchers_pool = pool;
        take->is_searcher = queue->searchers_pool == pool;
        if (take->is_searcher)
            wait_queue_join(&queue->searchers, &take->searcher);
        pthread_mutex_unlock(&queue->lock);
    }
    return take->is_searcher && !wait_queue_is_first(&queue->searchers, &take->searcher, parker);
}

static bool try_take(struct wait *wait, struct parker *parker)
{
    struct taker *take = CONTAINER_OF(wait, struct taker, wait);
    struct wait_queue *takers = &take->queue->takers;
    if (parker && !take->is_in_queue) {
        wait_queue_join(takers, &take->waiter);
        take->is_in_queue = true;
    }
    take->is_first = !take->is_in_queue || wait_queue_is_first(takers, &take->waiter, parker);
    if (take->is_first)
        take->taken = take_oldest(take->queue);
    return take->taken != NULL;
}

/* The lock is given up for each future, so that this holds up no arrival. An arrival may free the
 * place that it has got to, and it then starts again, unless the taker is going to be woken. */
static bool propose_pending(struct wait *wait, struct parker *parker)
{
    struct taker *take = CONTAINER_OF(wait, struct taker, wait);
    skua_completions *queue = take->queue;
    if (leaves_search_to_another(take, parker))
        return false;
    bool is_chosen = false;
    size_t left = wait->looks_through ? SIZE_MAX : EARLY_PROPOSALS;
    parkers_register(&queue->additions, parker);
    pthread_mutex_lock(&queue->lock);
    for (struct completion *each = queue->pending.oldest; each && left > 0; left--) {
        uint64_t arrivals = queue->arrivals;
        skua_future *future = future_retain(each->future);
        pthread_mutex_unlock(&queue->lock);
        is_chosen = remedy_consider(wait, future, parker);
        skua_future_release(future);
        pthread_mutex_lock(&queue->lock);
        if (is_chosen)
            break;
        if (queue->arrivals == arrivals)
            each = each->next;
        else
            each = parker && !take->is_first ? queue->pending.oldest : NULL;
    }
    pthread_mutex_unlock(&queue->lock);
    return is_chosen;
}

/* What has arrived ends the wait, unless it goes to another taker. */
static bool reveal_pending(struct wait *wait, struct wait *searcher, struct parker *parker)
{
    skua_completions *queue = CONTAINER_OF(wait, struct taker, wait)->queue;
    bool is_chosen = false;
    parkers_register(&queue->additions, parker);
    pthread_mutex_lock(&queue->lock);
    if (queue->arrived.oldest)
        parkers_register(&queue->emptying, parker);
    else
        for (struct completion *each = queue->pending.oldest; each && !is_chosen; each = each->next)
            is_chosen = remedy_follow_lead(searcher, each->future, parker);
    pthread_mutex_unlock(&queue->lock);
    return is_chosen;
}

skua_status skua_completions_take(skua_completions *queue, int64_t timeout_ns, skua_future **future,
                                  void **tag)
{
    skua_status status = usability(queue);
    struct completion *taken = status == SKUA_OK ? take_oldest(queue) : NULL;
    if (status == SKUA_OK && !taken) {
        struct timeout timeout = {deadline_after(timeout_ns), .stoppable = timeout_ns > 0};
        struct taker take = {
            .wait = {.is_over = try_take,
                     .propose = propose_pending,
                     .reveal = reveal_pending,
                     .step_aside = leave_takers,
                     .timeout = timeout},
            .queue = queue,
        };
        status = wait_until_over(&take.wait);
        leave_takers(&take.wait);
        taken = take.taken;
    }

    skua_future *handle = taken ? taken->future : NULL;
    if (tag)
        *tag = taken ? taken->tag : NULL;
    if (future)
        *future = handle;
    else
        skua_future_release(handle);
    free(taken);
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
        *fd = NO_EVENT_FD;
    skua_status status = fd ? usability(queue) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    pthread_mutex_lock(&queue->lock);
    if (queue->event_fd == NO_EVENT_FD) {
        queue->event_fd = event_fd_open();
        if (queue->arrived.oldest)
            event_fd_set(queue->event_fd, true);
    }
    *fd = queue->event_fd;
    pthread_mutex_unlock(&queue->lock);
    return *fd != NO_EVENT_FD ? SKUA_OK : SKUA_NO_RESOURCES;
}

void skua_completions_destroy(skua_completions *queue)
{
    if (usability(queue) != SKUA_OK)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_destroyed = true;
    event_fd_close(queue->event_fd);
    for (struct completion *each = queue->pending.oldest, *next; each; each = next) {
        next = each->next;
        if (continuation_remove(each->future, &each->continuation)) {
            unlink_from(&queue->pending, each);
            append(&queue->arrived, each);
        }
    }
    struct completion *untaken = queue->arrived.oldest;
    for (struct completion *each = untaken; each; each = each->next)
        queue->count--;
    unlock_and_free_if_unused(queue);
    discard(untaken);
}
