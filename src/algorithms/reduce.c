#include "algorithms/reduce.h"

#include "os/cache.h"

/* Slots go back and forth between cores. Asking for this many at once lets their trips overlap. */
#define SLOTS_AHEAD 16

static int fold_blocks(size_t begin, size_t end, size_t participant, void *window)
{
    (void)participant;
    for (size_t index = begin; index < end; index++) {
        if (index + 1 < end)
            cache_claim(window_slot(window, index + 1));
        window_fold(window, index);
    }
    return 0;
}

static void reduce_window(struct window *window)
{
    window_loop(window, 0, fold_blocks, window, (uintptr_t)window->reduction->reducer->fold);
    for (size_t index = 0, asked = 0; index < window->count; index++) {
        for (; asked < window->count && asked < index + SLOTS_AHEAD; asked++)
            cache_fetch(window_slot(window, asked), 1);
        window_combine(window, index);
    }
}

skua_status reduce_run(struct sched *sched, const struct reduction *reduction)
{
    struct block_method method = {
        .slot_size = reduction->reducer->value_size,
        .coarseness = 4,
        .longest_block = (size_t)1 << 24,
        .fewest_blocks = 16,
        .run = reduce_window,
    };
    return blocks_run(sched, reduction, &method);
}
