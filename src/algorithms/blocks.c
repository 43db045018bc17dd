#include "algorithms/blocks.h"

#include "parallel/loop.h"

#include <stdlib.h>
#include <string.h>

#define STACK_BYTES 4096
_Static_assert(2 * SKUA_SMALL_VALUE_BYTES + CACHE_LINE <= STACK_BYTES, "a scan's slot must fit");

/* A window takes this much memory, or more if that gives too few slots to share out. */
#define WINDOW_BYTES ((size_t)256 << 10)
#define SLOTS_PER_PARTICIPANT 4

/* A power of two. Copying and combining a value costs a block at most about a byte an item. */
static size_t default_block(size_t items, size_t value_size, const struct block_method *method)
{
    size_t block = 1;
    while (block <= (items - 1) / method->fewest_blocks) {
        size_t root = block / method->coarseness;
        bool long_enough = block >= method->longest_block || root * root >= items;
        if (long_enough && block >= value_size)
            break;
        block *= 2;
    }
    return block;
}

static skua_loop_options options_of(const struct window *window)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.max_participants = window->reduction->options.max_participants;
    return options;
}

/* Memory for more than `*slots` slots, whose number it stores, or NULL. */
static char *allocate_slots(const struct window *window, size_t *slots)
{
    skua_loop_options options = options_of(window);
    size_t wanted = SLOTS_PER_PARTICIPANT * loop_participants(window->sched, &options);
    if (wanted < WINDOW_BYTES / window->stride)
        wanted = WINDOW_BYTES / window->stride;
    if (wanted > window->blocks.count)
        wanted = window->blocks.count;
    for (; wanted > *slots; wanted /= 2) {
        size_t bytes;
        if (__builtin_mul_overflow(wanted, window->stride, &bytes))
            continue;
        char *memory = aligned_alloc(CACHE_LINE, bytes);
        if (memory) {
            *slots = wanted;
            return memory;
        }
    }
    return NULL;
}

skua_status blocks_run(struct sched *sched, const struct reduction *reduction,
                       const struct block_method *method)
{
    const skua_reducer *reducer = reduction->reducer;
    if (reduction->begin >= reduction->end) {
        memcpy(reduction->result, reducer->identity, reducer->value_size);
        return SKUA_OK;
    }
    size_t block = reduction->options.block;
    if (block == 0)
        block = default_block(reduction->end - reduction->begin, reducer->value_size, method);
    struct window window = {
        .sched = sched,
        .reduction = reduction,
        .blocks = cuts_of(reduction->begin, reduction->end, block),
        .stride = (method->slot_size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE,
    };

    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t slots = sizeof stack / window.stride;
    char *heap = slots < window.blocks.count ? allocate_slots(&window, &slots) : NULL;
    if (slots == 0)
        return SKUA_NO_RESOURCES;
    window.slots = heap ? heap : stack;

    memcpy(reduction->result, reducer->identity, reducer->value_size);
    for (; window.first < window.blocks.count; window.first += window.count) {
        size_t left = window.blocks.count - window.first;
        window.count = left < slots ? left : slots;
        method->run(&window);
    }
    free(heap);
    return SKUA_OK;
}

void window_loop(const struct window *window, size_t begin,
                 int (*body)(size_t begin, size_t end, size_t participant, void *arg), void *arg,
                 uintptr_t cost_key)
{
    struct loop_spec spec = {
        .begin = begin,
        .end = window->count,
        .body = body,
        .arg = arg,
        .identity = cost_key + window->blocks.length,
        .options = options_of(window),
    };
    loop_run(window->sched, &spec);
}

void window_fold(const struct window *window, size_t index)
{
    const skua_reducer *reducer = window->reduction->reducer;
    void *value = memcpy(window_slot(window, index), reducer->identity, reducer->value_size);
    size_t block = window->first + index;
    reducer->fold(cut_begin(&window->blocks, block), cut_end(&window->blocks, block), value,
                  window->reduction->arg);
}
