/* ring.c: making a ring, and reading and erasing its items where they lie. See ring.h. */
#include "inject/cell.h"

#include "os/memory.h"

static void dispose(struct retired *retired)
{
    struct ring *ring = CONTAINER_OF(retired, struct ring, retired);
    free(LOAD(ring->stamps, RELAXED)); /* relaxed: no other thread is left */
    free(ring);
}

void ring_keep_stamps(struct ring *ring)
{
    if (stamps_of(ring))
        return;
    struct stamp *none = NULL;
    struct stamp *made = (struct stamp *)memory_lines(ring->size * sizeof *made);
    /* release: pairs with stamps_of(). */
    if (made && !CAS(ring->stamps, none, made, RELEASE))
        free(made);
}

bool ring_has_stamps(struct ring *ring)
{
    return stamps_of(ring) != NULL;
}

/* relaxed: a stamp is published and protected like its cell's item. */
void ring_set_stamp(struct ring *ring, uint64_t ticket, int64_t time)
{
    struct stamp *stamps = stamps_of(ring);
    if (stamps)
        STORE(stamps[ticket & (ring->size - 1)].time, time, RELAXED);
}

struct ring *ring_create(uint64_t size, uint64_t first_lap)
{
    struct ring *ring = (struct ring *)memory_lines(sizeof *ring + size * sizeof(struct cell));
    if (!ring)
        return NULL;
    ring->size = size;
    ring->retired.dispose = dispose;
    /* relaxed: whoever shares the ring publishes it. */
    uint64_t first = first_lap * size;
    STORE(ring->head, first, RELAXED);
    STORE(ring->tail, first, RELAXED);
    STORE(ring->pushes, first << LAP_SHIFT, RELAXED);
    for (uint64_t i = 0; i < size; i++)
        STORE(cell_of(ring, i)->state, (first + i) << LAP_SHIFT, RELAXED);
    return ring;
}

static bool is_live(uint64_t state, uint64_t ticket)
{
    return lead(state, ticket) == 0 && (state & (READY | ERASED)) == READY;
}

bool ring_holds(struct ring *ring, uint64_t ticket)
{
    /* relaxed: the caller has seen the item whole, and a stale state was true of it once. */
    return is_live(LOAD(cell_of(ring, ticket)->state, RELAXED), ticket);
}

bool ring_erase(struct ring *ring, uint64_t ticket)
{
    struct cell *cell = cell_of(ring, ticket);
    /* release: pairs with the consumer's exchange, for a caller that has read the item. The load
     * only guesses: the caller has seen the item whole. */
    uint64_t state = LOAD(cell->state, RELAXED);
    while (is_live(state, ticket))
        if (CAS(cell->state, state, state | ERASED, RELEASE))
            return true;
    return false;
}

struct place ring_start(struct ring *ring)
{
    struct place start = {ring, ring->serial, LOAD(ring->head, ACQUIRE)};
    return start;
}

enum ring_view ring_read(struct place *place, struct item *item)
{
    uint64_t state = catch_up(place->ring, &place->ticket);
    enum ring_view view = view_of(place->ring, place->ticket, state);
    if (view == RING_EMPTY || view == RING_ENDED)
        return view;
    /* relaxed: if a later lap has overwritten these, ring_erase() fails. */
    struct cell *cell = cell_of(place->ring, place->ticket);
    item->fn = is_live(state, place->ticket) ? LOAD(cell->fn, RELAXED) : NULL;
    item->arg = LOAD(cell->arg, RELAXED);
    return view;
}

uint64_t ring_most_items(struct ring *ring)
{
    return LOAD(ring->tail, RELAXED) - LOAD(ring->head, RELAXED); /* relaxed: `head` may lag */
}
