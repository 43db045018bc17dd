/* erase.c: taking items out of the middle of a queue, and compacting it. See queue.h.
 *
 * Every load of a pointer to a ring is an acquire, and pairs with the store that linked it.
 */
#include "deque/queue.h"

#ifndef LEAST_FRONT_CELLS
#define LEAST_FRONT_CELLS 16
#endif

static void begin_erasing(struct queue *queue)
{
    pthread_mutex_lock(&queue->erase_lock);
    rcu_enter();
}

static bool end_erasing(struct queue *queue, bool has_erased)
{
    if (has_erased)
        FETCH_ADD(queue->erased, 1, RELAXED);
    rcu_leave();
    pthread_mutex_unlock(&queue->erase_lock);
    return has_erased;
}

/* If not, it has been drained, and may have been freed. */
static bool ring_is_in_use(struct queue *queue, const struct place *place)
{
    struct ring *front = LOAD(queue->front, ACQUIRE);
    return (front && front->serial == place->serial) ||
           !precedes(place->serial, LOAD(queue->oldest, ACQUIRE)->serial);
}

bool queue_erase(struct queue *queue, const struct place *place)
{
    begin_erasing(queue);
    return end_erasing(queue,
                       ring_is_in_use(queue, place) && ring_erase(place->ring, place->ticket));
}

bool queue_erase_first(struct queue *queue, struct item *item, struct erase_cursor *cursor)
{
    begin_erasing(queue);
    struct ring *front = LOAD(queue->front, ACQUIRE);
    const struct place *limit = cursor->limit;
    if (limit && !(ring_is_in_use(queue, limit) && ring_holds(limit->ring, limit->ticket)))
        return end_erasing(queue, false);
    struct place *last = &cursor->last;
    if (!last->ring || cursor->compactions != queue->compactions || !ring_is_in_use(queue, last))
        last->ring = NULL;
    cursor->compactions = queue->compactions;

    struct ring *ring = last->ring ? last->ring : front ? front : LOAD(queue->oldest, ACQUIRE);
    while (ring && !ring_erase_first(ring, item, last, limit))
        ring = ring == front ? LOAD(queue->oldest, ACQUIRE) : LOAD(ring->next, ACQUIRE);
    return end_erasing(queue, ring != NULL);
}

/* A ring for about `live` items, and for all that is left in the present front. Or NULL. */
static struct ring *make_front(struct queue *queue, uint64_t live)
{
    struct ring *old = LOAD(queue->front, ACQUIRE);
    uint64_t size = LEAST_FRONT_CELLS;
    while (size <= live || (old && size < ring_most_items(old)))
        size *= 2;
    struct ring *front = ring_create(size, 0);
    if (!front)
        return NULL;
    front->serial = 0 - ++queue->compactions;
    if (ring_has_stamps(LOAD(queue->oldest, ACQUIRE)))
        ring_keep_stamps(front);
    return front;
}

static void compact(struct queue *queue, struct ring *front)
{
    /* seq_cst, here and below: pairs with the consumers' loads (Q2). */
    struct ring *old = EXCHANGE(queue->front, QUEUE_COMPACTING(queue), SEQ_CST);
    struct bookmark bookmark = {0};
    struct take take = {.bookmark = &bookmark};
    for (uint64_t moved = 0; moved < front->size;) {
        struct item item;
        if (old && ring_take(old, &item, take) != RING_READY) {
            queue_retire(queue, old);
            old = NULL;
        }
        if (!old && queue_take_from_chain(queue, &item, take) != RING_READY)
            break;
        if (!item.fn) {
            FETCH_SUB(queue->erased, 1, RELAXED);
            continue;
        }
        ring_push(front, item, false, queue->client.place_of(item));
        ring_set_stamp(front, moved++, bookmark.stamp);
    }
    if (old) /* its items have filled the new one exactly */
        queue_retire(queue, old);
    STORE(queue->front, front, SEQ_CST);
}

void queue_tidy(struct queue *queue, uint64_t live)
{
    struct item erased;
    while (LOAD(queue->erased, RELAXED) > 0 &&
           queue_take_any(queue, &erased, true, NULL) == RING_READY)
        FETCH_SUB(queue->erased, 1, RELAXED);

    int64_t most = (int64_t)(live + QUEUE_SPARE_ERASED);
    if (LOAD(queue->erased, RELAXED) <= most)
        return;
    begin_erasing(queue);
    struct ring *front = LOAD(queue->erased, RELAXED) > most ? make_front(queue, live) : NULL;
    if (front)
        compact(queue, front);
    end_erasing(queue, false);
}
