#include "sync/wait_queue.h"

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

bool wait_queue_is_first(struct wait_queue *queue, struct waiter *waiter, struct parker *parker)
{
    pthread_mutex_lock(&queue->lock);
    waiter->parker = parker;
    bool is_first = queue->first == waiter;
    pthread_mutex_unlock(&queue->lock);
    if (is_first)
        parkers_register(&queue->parkers, parker);
    return is_first;
}

bool wait_queue_leave(struct wait_queue *queue, struct waiter *waiter)
{
    pthread_mutex_lock(&queue->lock);
    *(waiter->ahead ? &waiter->ahead->behind : &queue->first) = waiter->behind;
    *(waiter->behind ? &waiter->behind->ahead : &queue->last) = waiter->ahead;
    STORE(queue->length, wait_queue_length(queue) - 1, RELAXED);
    /* One without a parker is not asleep for its turn, and will ask again before it is. */
    struct parker *next = !waiter->ahead && queue->first ? queue->first->parker : NULL;
    if (next)
        parkers_register(&queue->parkers, next);
    pthread_mutex_unlock(&queue->lock);
    return next != NULL;
}
