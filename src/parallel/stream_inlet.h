/* stream_inlet.h: where items wait for a stage of a stream, or for their delivery.
 *
 * Items stay in their places in the window. What moves is a run: the numbers of some that follow
 * each other. The taker has a position in the inlet, and what lies there depends on its kind.
 *
 * M2  The runs that are reported leave no gap before the stream's end or first failure, and each is
 *     reported at its first item. So the taker has one report to watch: the one at its position.
 * M3  A report from an earlier lap ends at or before the item that now has its place, so none
 *     needs clearing.
 * M5  The runs in a queue are of different items that have not been released, so it is never full.
 *     Its cells are filled in order, each once in a lap, by compare-and-swap.
 */
#pragma once

#include "os/atomics.h"

enum inlet_kind {
    INLET_COUNT,   /* items come in order. A position is an item's number, up to `arrived` */
    INLET_REPORTS, /* they come in any order and leave in order. A position is a number here too */
    INLET_QUEUE    /* they leave as they come. A position is a cell, and an item of its run */
};

/* The most items that one cell of a queue holds. It leaves a position 55 bits to count cells. */
#define INLET_CELL_ITEMS 256

struct run {
    uint64_t begin;
    uint64_t end;
};

static inline bool run_is_empty(struct run run)
{
    return run.end <= run.begin;
}

/* What the inlets of one stream have in common. */
struct inlet_shape {
    size_t window;
    size_t members;           /* who may race for one word */
    ATOMIC(uint64_t) *pushed; /* which completes the numbers in a queue */
};

struct inlet {
    enum inlet_kind kind;
    struct inlet_shape shape;
    ATOMIC(uint64_t) *cells; /* one for each place in the window, but none in a count */

    CACHE_ALIGNED ATOMIC(uint64_t) arrived; /* a count's items, or a queue's cells, so far */
    CACHE_ALIGNED ATOMIC(uint64_t) claimed; /* the position of a stage */
};

/* Into zeroed memory. False if memory has run out. */
bool inlet_init(struct inlet *inlet, enum inlet_kind kind, struct inlet_shape shape);
void inlet_destroy(struct inlet *inlet);

static inline ATOMIC(uint64_t) *inlet_cell(const struct inlet *inlet, uint64_t index)
{
    return &inlet->cells[index % inlet->shape.window];
}

/* inlet_put(), for two of the kinds. */
void inlet_enqueue(struct inlet *inlet, struct run run);
static inline void inlet_count_to(struct inlet *inlet, uint64_t end)
{
    STORE(inlet->arrived, end, SEQ_CST);
}

/* The run must not be empty. seq_cst: pairs with inlet_peek() and oldest_end(), for the items, and
 * for a member's decision to leave or the owner's to sleep. */
static inline void inlet_put(struct inlet *inlet, struct run run)
{
    if (inlet->kind == INLET_COUNT)
        inlet_count_to(inlet, run.end);
    else if (inlet->kind == INLET_REPORTS)
        STORE(*inlet_cell(inlet, run.begin), run.end, SEQ_CST);
    else
        inlet_enqueue(inlet, run);
}

/* What waits at `position`, which may be nothing. Reports are put together until they have `wanted`
 * items. The result means nothing if another has claimed that position. */
struct run inlet_peek(struct inlet *inlet, uint64_t position, uint64_t wanted);

/* The position after taking the items before `end` from the run `seen` at `position`. Reports must
 * have only one taker, as this writes one for the rest. */
uint64_t inlet_advance(struct inlet *inlet, uint64_t position, struct run seen, uint64_t end);
