#include "parallel/stream_inlet.h"

#include "os/inlining.h"
#include "os/memory.h"
#include "parallel/stream_range.h"
#include "sync/spin.h"

bool inlet_init(struct inlet *inlet, enum inlet_kind kind, struct inlet_shape shape)
{
    inlet->kind = kind;
    inlet->shape = shape;
    if (kind != INLET_COUNT)
        inlet->cells = memory_array(shape.window, sizeof *inlet->cells);
    return kind == INLET_COUNT || inlet->cells;
}

void inlet_destroy(struct inlet *inlet)
{
    free(inlet->cells);
}

/* A queue's cell is a range, whose tag counts how often the cell has been filled. A few bits will
 * do, because a thread that holds an item keeps the queue from going round more than twice. */
static uint64_t cell_for(const struct inlet *inlet, uint64_t index, struct run run)
{
    return range_make(run.begin, run.end - run.begin, false, index / inlet->shape.window + 1);
}

static bool is_vacant(const struct inlet *inlet, uint64_t index, uint64_t cell)
{
    return range_tag(cell) == index / inlet->shape.window % RANGE_TAGS;
}

/* seq_cst throughout: each swap pairs with the loads of its word. So we see the cells before ours
 * filled, and their runs of the last lap taken. */
static void fill_cell(struct inlet *inlet, struct run run)
{
    for (struct losses losses = {0};; spin_after_loss(&losses, inlet->shape.members)) {
        uint64_t end = LOAD(inlet->arrived, SEQ_CST);
        uint64_t cell = LOAD(*inlet_cell(inlet, end), SEQ_CST);
        bool is_queued = is_vacant(inlet, end, cell) &&
                         CAS(*inlet_cell(inlet, end), cell, cell_for(inlet, end, run), SEQ_CST);
        /* Whoever has filled that cell, anyone may move the end past it (P3). */
        (void)CAS(inlet->arrived, end, end + 1, SEQ_CST);
        if (is_queued)
            return;
    }
}

NOT_INLINED void inlet_enqueue(struct inlet *inlet, struct run run)
{
    for (uint64_t begin = run.begin; begin < run.end; begin += INLET_CELL_ITEMS)
        fill_cell(inlet, (struct run){begin, begin + least(run.end - begin, INLET_CELL_ITEMS)});
}

static struct run peek_in_queue(struct inlet *inlet, uint64_t position)
{
    uint64_t index = position / INLET_CELL_ITEMS;
    uint64_t cell = LOAD(*inlet_cell(inlet, index), SEQ_CST); /* pairs with fill_cell() */
    if (is_vacant(inlet, index, cell))
        return (struct run){0, 0};
    /* relaxed: the run was pushed before it was queued, and its last item is not released. */
    uint64_t first = range_first(cell, LOAD(*inlet->shape.pushed, RELAXED));
    return (struct run){first + position % INLET_CELL_ITEMS, first + range_count(cell)};
}

NOT_INLINED struct run inlet_peek(struct inlet *inlet, uint64_t position, uint64_t wanted)
{
    if (inlet->kind == INLET_QUEUE)
        return peek_in_queue(inlet, position);
    if (inlet->kind == INLET_COUNT)
        return (struct run){position, LOAD(inlet->arrived, SEQ_CST)}; /* pairs with inlet_put() */
    struct run run = {position, position};
    while (run.end - position < wanted) {
        uint64_t end = LOAD(*inlet_cell(inlet, run.end), SEQ_CST); /* the same */
        if (end <= run.end)                                        /* M3 */
            break;
        run.end = end;
    }
    return run;
}

uint64_t inlet_advance(struct inlet *inlet, uint64_t position, struct run seen, uint64_t end)
{
    if (inlet->kind == INLET_QUEUE)
        return end < seen.end ? position + (end - seen.begin)
                              : (position / INLET_CELL_ITEMS + 1) * INLET_CELL_ITEMS;
    /* relaxed: the next taker gets it with the position, and the next to write that cell does so
     * after these items have been released. */
    if (inlet->kind == INLET_REPORTS && end < seen.end)
        STORE(*inlet_cell(inlet, end), seen.end, RELAXED);
    return end;
}
