#include "inject/queue.h"

#include "os/inlining.h"
#include "os/memory.h"

#include <skua/base.h>

#ifndef SEGMENT_CELLS
#define SEGMENT_CELLS 4096
#endif

/* Each permit can stand for a live item, an erased one, and a ticket lost to R3. */
#define CELLS_PER_JOB 3
/* For idle workers, which add permits, and for QUEUE_SPARE_ERASED. */
#ifndef SPARE_CELLS
#define SPARE_CELLS 256
#endif

static uint64_t first_size(size_t capacity)
{
    if (capacity > QUEUE_PREALLOCATED)
        return SEGMENT_CELLS;
    uint64_t size = 1;
    while (size < capacity * CELLS_PER_JOB + SPARE_CELLS)
        size *= 2;
    return size;
}

bool queue_init(struct queue *queue, size_t capacity, struct queue_client client)
{
    struct ring *ring = ring_create(first_size(capacity), 0);
    /* relaxed: whoever shares the queue publishes it. */
    STORE(queue->oldest, ring, RELAXED);
    STORE(queue->newest, ring, RELAXED);
    queue->first = capacity == SKUA_UNBOUNDED ? NULL : ring;
    queue->client = client;
    pthread_mutex_init(&queue->erase_lock, NULL);
    return ring != NULL;
}

void queue_destroy(struct queue *queue)
{
    /* relaxed: no other thread is left. */
    struct ring *ring = queue->first ? queue->first : LOAD(queue->oldest, RELAXED);
    while (ring) {
        struct ring *next = LOAD(ring->next, RELAXED);
        ring->retired.dispose(&ring->retired);
        ring = next;
    }
    struct ring *front = LOAD(queue->front, RELAXED);
    if (front)
        front->retired.dispose(&front->retired);
    struct item_index *index = LOAD(queue->index, RELAXED);
    if (index)
        index->retired.dispose(&index->retired);
    pthread_mutex_destroy(&queue->erase_lock);
}

static void begin_reading(const struct queue *queue)
{
    if (!queue->first)
        rcu_enter();
}

static void end_reading(const struct queue *queue)
{
    if (!queue->first)
        rcu_leave();
}

/* The ring after `ring`, made if there is none yet. NULL if memory has run out. */
static NOT_INLINED struct ring *successor(const struct queue *queue, struct ring *ring)
{
    /* acquire and acq_rel, on every pointer to a ring: pair with each other, for its contents. */
    struct ring *next = LOAD(ring->next, ACQUIRE);
    if (next)
        return next;
    struct ring *made = ring_create(queue->first ? ring->size * 2 : ring->size, 0);
    if (made)
        made->serial = ring->serial + 1;
    if (!made || CAS(ring->next, next, made, ACQ_REL))
        return made;
    free(made);
    return next;
}

static bool push_through_chain(struct queue *queue, struct item item, struct place *place)
{
    for (;;) {
        struct ring *ring = LOAD(queue->newest, ACQUIRE);
        if (ring_push(ring, item, false, place))
            return true;
        /* A ring is closed only once it has a successor, so that a failure here changes nothing. */
        struct ring *next = successor(queue, ring);
        if (!next)
            return false;
        if (ring_push(ring, item, true, place))
            return true;
        CAS(queue->newest, ring, next, ACQ_REL);
    }
}

bool queue_push(struct queue *queue, struct item item, struct place *place)
{
    begin_reading(queue);
    bool pushed = push_through_chain(queue, item, place);
    end_reading(queue);
    return pushed;
}

void queue_drop_index(struct queue *queue)
{
    /* acquire: pairs with note_search(). */
    struct item_index *index = EXCHANGE(queue->index, NULL, ACQUIRE);
    if (index)
        queue->client.retire(queue->client.arg, &index->retired, index_bytes(index->capacity));
}

void queue_retire(struct queue *queue, struct ring *ring)
{
    /* An index must not outlast the backlog that it was made for. relaxed: only a hint. */
    if (!LOAD(LOAD(queue->oldest, ACQUIRE)->next, RELAXED))
        queue_drop_index(queue);
    queue->client.retire(queue->client.arg, &ring->retired,
                         sizeof *ring + ring->size * sizeof(struct cell));
}

/* Move both ends of the queue past a ring that has ended. */
static NOT_INLINED void leave_behind(struct queue *queue, struct ring *ended)
{
    struct ring *next = LOAD(ended->next, ACQUIRE);
    struct ring *expected = ended;
    CAS(queue->newest, expected, next, ACQ_REL);
    expected = ended;
    if (CAS(queue->oldest, expected, next, ACQ_REL) && !queue->first)
        queue_retire(queue, ended);
}

enum ring_view queue_take_from_chain(struct queue *queue, struct item *item, struct take take)
{
    begin_reading(queue);
    enum ring_view view;
    for (;;) {
        struct ring *ring = LOAD(queue->oldest, ACQUIRE);
        view = ring_take(ring, item, take);
        if (view != RING_ENDED)
            break;
        leave_behind(queue, ring);
    }
    end_reading(queue);
    return view;
}

/* RING_ENDED if there is no front any more. Every access to `front` is seq_cst, and pairs with
 * compact() (Q2). */
static NOT_INLINED enum ring_view take_from_front(struct queue *queue, struct item *item,
                                                  struct take take)
{
    struct take_cursor *own = take.take_cursor;
    struct take_cursor blank = {0}; /* so that the consumer keeps its place in the chain */
    take.take_cursor = &blank;
    rcu_enter();
    struct ring *front = LOAD(queue->front, SEQ_CST);
    enum ring_view view = front ? RING_BARRED : RING_ENDED;
    if (front && front != QUEUE_COMPACTING(queue))
        view = ring_take(front, item, take);
    /* It goes with its last item, so that the queue does not seem to have more. */
    if ((view == RING_EMPTY || view == RING_READY) && ring_peek(front) == RING_EMPTY) {
        bool has_ended = CAS(queue->front, front, NULL, SEQ_CST);
        if (has_ended)
            queue_retire(queue, front);
        if (view == RING_EMPTY)
            view = has_ended ? RING_ENDED : RING_BARRED;
    }
    rcu_leave();
    if (own)
        own->stamp = blank.stamp;
    return view;
}

/* ring_take() on the front, and then on the chain. RING_BARRED if a compaction is under way. */
static inline enum ring_view take_any(struct queue *queue, struct item *item, bool only_erased,
                                      struct take_cursor *take_cursor)
{
    struct take take = {take_cursor, &queue->front, only_erased};
    for (;;) {
        enum ring_view view = queue_take_from_chain(queue, item, take);
        /* The chain may be empty because its items have just been moved. */
        if (view == RING_READY || (view == RING_EMPTY && !LOAD(queue->front, SEQ_CST)))
            return view;
        view = take_from_front(queue, item, take);
        if (view != RING_ENDED)
            return view;
    }
}

NOT_INLINED void queue_pass_erased(struct queue *queue)
{
    struct item erased;
    while (LOAD(queue->erased, RELAXED) > 0 && take_any(queue, &erased, true, NULL) == RING_READY)
        FETCH_SUB(queue->erased, 1, RELAXED);
}

bool queue_take(struct queue *queue, struct item *item, struct take_cursor *take_cursor)
{
    for (;;) {
        enum ring_view view = take_any(queue, item, false, take_cursor);
        if (view == RING_EMPTY)
            return false;
        if (view == RING_READY && item->fn) {
            if (LOAD(queue->erased, RELAXED) > 0)
                queue_pass_erased(queue);
            return true;
        }
        if (view == RING_READY) {
            FETCH_SUB(queue->erased, 1, RELAXED);
        } else { /* sleep until the compaction is over */
            pthread_mutex_lock(&queue->erase_lock);
            pthread_mutex_unlock(&queue->erase_lock);
        }
    }
}

bool queue_has_items(struct queue *queue)
{
    begin_reading(queue);
    enum ring_view view = ring_peek(LOAD(queue->oldest, ACQUIRE));
    end_reading(queue);
    return view != RING_EMPTY || LOAD(queue->front, SEQ_CST); /* in the order in which items move */
}
