#include "parallel/reduce.h"

static int fold_blocks(size_t begin, size_t end, size_t participant, void *window)
{
    (void)participant;
    for (size_t index = begin; index < end; index++)
        window_fold(window, index);
    return 0;
}

static void reduce_window(struct window *window)
{
    window_loop(window, 0, fold_blocks, window, (uintptr_t)window->reduction->reducer->fold);
    for (size_t index = 0; index < window->count; index++)
        window_combine(window, index);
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
