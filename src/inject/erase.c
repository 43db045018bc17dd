/* erase.c: taking items out of the middle of a queue, and compacting it. See queue.h.
 *
 * Every load of a pointer to a ring is an acquire, and pairs with the store that linked it.
 */
#include "inject/queue.h"

#ifndef LEAST_FRONT_CELLS
#define LEAST_FRONT_CELLS 16
#endif

/* An index costs about as much as this many walks, and pays only if they are long. */
#ifndef SEARCHES_PER_INDEX
#define SEARCHES_PER_INDEX 8
#define LONG_SEARCH 128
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

static bool queue_holds(struct queue *queue, const struct place *place)
{
    return ring_is_in_use(queue, place) && ring_holds(place->ring, place->ticket);
}

bool queue_erase(struct queue *queue, const struct place *place)
{
    begin_erasing(queue);
    return end_erasing(queue,
                       ring_is_in_use(queue, place) && ring_erase(place->ring, place->ticket));
}

/* Where to go on with a walk that had got to `place`, which may be zeroed or out of use. */
static struct place resume_walk(struct queue *queue, struct place place)
{
    if (!place.ring || !ring_is_in_use(queue, &place)) {
        struct ring *front = LOAD(queue->front, ACQUIRE);
        return ring_start(front ? front : LOAD(queue->oldest, ACQUIRE));
    }
    struct place start = ring_start(place.ring);
    return place_precedes(&place, &start) ? start : place;
}

/* ring_read(), going on to the next ring where one ends. It never gives RING_ENDED. */
static enum ring_view walk_read(struct queue *queue, struct place *place, struct item *item)
{
    for (;;) {
        enum ring_view view = ring_read(place, item);
        bool is_front = precedes(place->serial, 0);
        if (view != RING_ENDED && !(view == RING_EMPTY && is_front))
            return view;
        *place =
            ring_start(is_front ? LOAD(queue->oldest, ACQUIRE) : LOAD(place->ring->next, ACQUIRE));
    }
}

static bool erase_record(struct queue *queue, struct item *item, struct erase_cursor *cursor)
{
    const struct place *limit = cursor->limit;
    if (limit && !queue_holds(queue, limit))
        return false;
    struct place *place = &cursor->last;
    if (cursor->compactions != queue->compactions)
        place->ring = NULL;
    cursor->compactions = queue->compactions;
    *place = resume_walk(queue, *place);

    struct item found;
    for (; walk_read(queue, place, &found) != RING_EMPTY; place->ticket++) {
        if (limit && place_precedes(limit, place))
            break;
        if (found.fn == item->fn && ring_erase(place->ring, place->ticket)) {
            *item = found;
            return true;
        }
    }
    return false;
}

static bool erase_if_equal(struct item found, struct item item, const struct place *place)
{
    return found.fn == item.fn && found.arg == item.arg && ring_erase(place->ring, place->ticket);
}

static bool erase_indexed(struct queue *queue, struct item_index *index, struct item item)
{
    struct index_bucket *bucket = index_bucket_of(index, item);
    for (struct index_entry **link = &bucket->oldest; *link;) {
        struct place place = (*link)->place;
        struct item found;
        if (!queue_holds(queue, &place))
            index_unlink(bucket, link);
        else if (ring_read(&place, &found) == RING_READY &&
                 erase_if_equal(found, item, &(*link)->place))
            return true;
        else
            link = &(*link)->next;
    }
    return false;
}

/* After a search that had no index, and that walked past so many cells. */
static void note_search(struct queue *queue, size_t cells)
{
    if (cells < LONG_SEARCH)
        return;
    if (cells > queue->longest_search)
        queue->longest_search = cells;
    if (++queue->long_searches < SEARCHES_PER_INDEX)
        return;
    /* release: pairs with queue_drop_index(). */
    STORE(queue->index, index_create(2 * queue->longest_search), RELEASE);
    queue->long_searches = 0;
    queue->longest_search = 0;
}

/* Look in the index, if there is one. Then walk on from its end, and add what lies on the way. */
static bool erase_equal(struct queue *queue, struct item item)
{
    struct item_index *index = LOAD(queue->index, RELAXED); /* relaxed: made under the lock */
    if (index && erase_indexed(queue, index, item))
        return true;
    struct place nowhere = {0};
    struct place place = resume_walk(queue, index ? index->end : nowhere);

    struct item found;
    size_t cells = 0;
    bool has_erased = false;
    bool is_adding = index != NULL;
    for (enum ring_view view;
         !has_erased && (view = walk_read(queue, &place, &found)) != RING_EMPTY; cells++) {
        has_erased = erase_if_equal(found, item, &place);
        is_adding = is_adding && view != RING_UNFINISHED; /* its item may yet come */
        if (is_adding && found.fn && !item_is_record(found) && !index_add(index, found, place)) {
            queue_drop_index(queue);
            is_adding = false;
        }
        place.ticket++;
        if (is_adding)
            index->end = place;
    }
    if (!index)
        note_search(queue, cells);
    return has_erased;
}

bool queue_erase_first(struct queue *queue, struct item *item, struct erase_cursor *cursor)
{
    begin_erasing(queue);
    return end_erasing(queue, item_is_record(*item) ? erase_record(queue, item, cursor)
                                                    : erase_equal(queue, *item));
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
    queue_drop_index(queue);
    /* seq_cst, here and below: pairs with the consumers' loads (Q2). */
    struct ring *old = EXCHANGE(queue->front, QUEUE_COMPACTING(queue), SEQ_CST);
    struct take_cursor take_cursor = {0};
    struct take take = {.take_cursor = &take_cursor};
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
        ring_set_stamp(front, moved++, take_cursor.stamp);
    }
    if (old) /* its items have filled the new one exactly */
        queue_retire(queue, old);
    STORE(queue->front, front, SEQ_CST);
}

void queue_tidy(struct queue *queue, uint64_t live)
{
    queue_pass_erased(queue);
    int64_t most = (int64_t)(live + QUEUE_SPARE_ERASED);
    if (LOAD(queue->erased, RELAXED) <= most)
        return;
    begin_erasing(queue);
    struct ring *front = LOAD(queue->erased, RELAXED) > most ? make_front(queue, live) : NULL;
    if (front)
        compact(queue, front);
    end_erasing(queue, false);
}
