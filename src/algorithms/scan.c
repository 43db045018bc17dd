#include "algorithms/scan.h"

#include <string.h>

#define NO_BLOCK UINT32_MAX

/* A slot holds the block's value, then its prefix, and ends with this. */
struct marks {
    ATOMIC(bool) half_met; /* the block is folded or the carry has arrived */
    ATOMIC(bool) has_prefix;
    bool written;
    /* The block that the participant with this slot's index has put off. A loop has no more
     * participants than items. */
    uint32_t put_off;
};

struct scan {
    const struct window *window;
    CACHE_ALIGNED ATOMIC(size_t) next_block;
};

static struct marks *marks_of(const struct window *window, size_t index)
{
    return (struct marks *)window_slot(window, index + 1) - 1;
}

static void *prefix_of(const struct window *window, size_t index)
{
    return (char *)window_slot(window, index) + window->reduction->reducer->value_size;
}

static bool comes_second(const struct window *window, size_t index)
{
    /* release and acquire: the first to come hands the second the block's value, or the result. */
    struct marks *marks = marks_of(window, index);
    return LOAD(marks->half_met, ACQUIRE) || EXCHANGE(marks->half_met, true, ACQ_REL);
}

/* Having folded block `index`, pass the carry on as far as it will go, if it is there. */
static void pass_carry(const struct window *window, size_t index)
{
    const struct reduction *reduction = window->reduction;
    for (; index < window->count && comes_second(window, index); index++) {
        memcpy(prefix_of(window, index), reduction->result, reduction->reducer->value_size);
        window_combine(window, index);
        /* release: pairs with try_write(). */
        STORE(marks_of(window, index)->has_prefix, true, RELEASE);
    }
}

static bool try_write(const struct window *window, size_t index)
{
    struct marks *marks = marks_of(window, index);
    /* acquire: pairs with pass_carry(), for the prefix. */
    if (!LOAD(marks->has_prefix, ACQUIRE))
        return false;
    marks->written = true;
    size_t block = window->first + index;
    window->reduction->write(cut_begin(&window->blocks, block), cut_end(&window->blocks, block),
                             prefix_of(window, index), window->reduction->arg);
    return true;
}

/* The loop decides how many blocks a participant takes, but not which. */
static int fold_and_write(size_t begin, size_t end, size_t participant, void *arg)
{
    struct scan *scan = arg;
    const struct window *window = scan->window;
    struct marks *own = marks_of(window, participant);
    for (size_t turn = begin; turn < end; turn++) {
        size_t index = FETCH_ADD(scan->next_block, 1, RELAXED); /* relaxed: only a number */
        window_fold(window, index);
        pass_carry(window, index);
        if (own->put_off != NO_BLOCK) {
            try_write(window, own->put_off);
            own->put_off = NO_BLOCK;
        }
        if (!try_write(window, index))
            own->put_off = (uint32_t)index;
    }
    return 0;
}

static int sweep(size_t begin, size_t end, size_t participant, void *window)
{
    (void)participant;
    for (size_t index = begin; index < end; index++)
        if (!marks_of(window, index)->written)
            try_write(window, index);
    return 0;
}

static void scan_window(struct window *window)
{
    for (size_t index = 0; index < window->count; index++)
        *marks_of(window, index) = (struct marks){.half_met = index == 0, .put_off = NO_BLOCK};
    uintptr_t cost_key = (uintptr_t)window->reduction->write;
    struct scan scan = {.window = window};
    window_loop(window, 0, fold_and_write, &scan, cost_key);

    size_t unwritten = 0;
    while (unwritten < window->count && marks_of(window, unwritten)->written)
        unwritten++;
    window_loop(window, unwritten, sweep, window, ~cost_key);
}

skua_status scan_run(struct sched *sched, const struct reduction *reduction)
{
    /* Blocks are longer than a reduction's, as each moves the carry between cores, but short
     * enough to stay in a core's cache. */
    struct block_method method = {
        .slot_size = 2 * reduction->reducer->value_size + sizeof(struct marks),
        .coarseness = 8,
        .longest_block = 16384,
        .fewest_blocks = 4,
        .run = scan_window,
    };
    return blocks_run(sched, reduction, &method);
}
