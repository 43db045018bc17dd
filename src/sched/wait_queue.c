#include "sched/wait_queue.h"

void wait_queue_init(struct wait_queue *queue)
{
    pthread_mutex_init(&queue->lock, NULL);
}

void wait_queue_destroy(struct wait_queue *queue)
{
    pthread_mutex_destroy(&queue->lock);
}

void wait_queue_join(struct wait_queue *queue, struct waiter *waiter)
{
    pthread_mutex_lock(&queue->lock);
    *waiter = (struct waiter){.ahead = queue->last};
    *(queue->last ? &queue->last->behind : &queue->first) = waiter;
    queue->last = waiter;
    STORE(queue->length, wait_queue_length(queue) + 1, RELAXED);
    pthread_mutex_unlock(&queue->lock);
}

bool wait_queue_is_first(struct wait_queue *queue, struct waiter *waiter, struct listener *listener)
{
    pthread_mutex_lock(&queue->lock);
    waiter->listener = listener;
    bool is_first = queue->first == waiter;
    pthread_mutex_unlock(&queue->lock);
    if (is_first)
        listeners_join(&queue->listeners, listener);
    return is_first;
}

bool wait_queue_leave(struct wait_queue *queue, struct waiter *waiter)
{
    pthread_mutex_lock(&queue->lock);
    *(waiter->ahead ? &waiter->ahead->behind : &queue->first) = waiter->behind;
    *(waiter->behind ? &waiter->behind->ahead : &queue->last) = waiter->ahead;
    STORE(queue->length, wait_queue_length(queue) - 1, RELAXED);
    /* One without a listener is not asleep for its turn, and will ask again before it is. */
    struct listener *next = !waiter->ahead && queue->first ? queue->first->listener : NULL;
    if (next)
        listeners_join(&queue->listeners, next);
    pthread_mutex_unlock(&queue->lock);
    return next != NULL;
}
