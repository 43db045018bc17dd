#include "deque/queue.h"

#include "os/memory.h"

#include <skua/base.h>

#ifndef SEGMENT_CELLS
#define SEGMENT_CELLS 4096
#endif

/* Each unit of room can stand for a live item, an erased one, and a ticket lost to R3. */
#define CELLS_PER_JOB 3
/* For idle workers, which add to the room, and for ROOM_SPARE_ERASED. */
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

bool queue_init(struct queue *queue, size_t capacity,
                void (*retire)(void *, struct retired *, size_t), void *retire_arg)
{
    struct ring *ring = ring_create(first_size(capacity), 0);
    /* relaxed: whoever shares the queue publishes it. */
    STORE(queue->oldest, ring, RELAXED);
    STORE(queue->newest, ring, RELAXED);
    queue->first = capacity == SKUA_UNBOUNDED ? NULL : ring;
    queue->retire = retire;
    queue->retire_arg = retire_arg;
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
static struct ring *successor(const struct queue *queue, struct ring *ring)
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

/* Move both ends of the queue past a ring that has ended. */
static void leave_behind(struct queue *queue, struct ring *ended)
{
    struct ring *next = LOAD(ended->next, ACQUIRE);
    struct ring *expected = ended;
    CAS(queue->newest, expected, next, ACQ_REL);
    expected = ended;
    if (CAS(queue->oldest, expected, next, ACQ_REL) && !queue->first)
        queue->retire(queue->retire_arg, &ended->retired, ended->size * sizeof(struct cell));
}

static inline bool take(struct queue *queue, struct item *item, bool only_erased,
                        struct bookmark *bookmark)
{
    begin_reading(queue);
    enum ring_view view;
    for (;;) {
        struct ring *ring = LOAD(queue->oldest, ACQUIRE);
        view = ring_take(ring, item, only_erased, bookmark);
        if (view != RING_ENDED)
            break;
        leave_behind(queue, ring);
    }
    end_reading(queue);
    return view == RING_READY;
}

bool queue_take(struct queue *queue, struct item *item, struct bookmark *bookmark)
{
    return take(queue, item, false, bookmark);
}

bool queue_drop_erased(struct queue *queue)
{
    struct item erased;
    return take(queue, &erased, true, NULL);
}

bool queue_erase(struct queue *queue, const struct place *place)
{
    begin_reading(queue);
    /* A ring before the oldest has been drained, and may have been freed. */
    bool erased = place->serial >= LOAD(queue->oldest, ACQUIRE)->serial &&
                  ring_erase(place->ring, place->ticket);
    end_reading(queue);
    return erased;
}

bool queue_erase_first(struct queue *queue, struct item item)
{
    begin_reading(queue);
    struct ring *ring = LOAD(queue->oldest, ACQUIRE);
    while (ring && !ring_erase_first(ring, item))
        ring = LOAD(ring->next, ACQUIRE);
    end_reading(queue);
    return ring != NULL;
}

bool queue_has_items(struct queue *queue)
{
    begin_reading(queue);
    enum ring_view view = ring_peek(LOAD(queue->oldest, ACQUIRE));
    end_reading(queue);
    return view != RING_EMPTY;
}
