#include "parallel/sort.h"

#include "parallel/merge.h"

#include <skua/typed.h>
#include <stdlib.h>
#include <string.h>

/* Work on no more elements than this is not shared: each is a few microseconds' worth. */
#define SERIAL_SORT 256
#define SERIAL_MERGE 4096
#define SERIAL_MIRROR 8192

/* Larger elements are sorted through pointers, and then moved once. */
#define LARGEST_DIRECT 64

#define STACK_BYTES 4096

/* Keeps a function's stack buffer out of the frames of the recursion that calls it. */
#define NOT_INLINED __attribute__((noinline))

/* --- Merging and reversing --- */

static size_t length(const struct order *order, const char *begin, const char *end)
{
    return (size_t)(end - begin) / order->size;
}

/* Shrink `merge` to the first half of its output, and return the second. */
static struct merge split_merge(const struct order *order, struct merge *merge)
{
    const size_t size = order->size;
    size_t left = length(order, merge->left, merge->left_end);
    size_t right = length(order, merge->right, merge->right_end);
    size_t half = (left + right) / 2;

    /* Search for how many elements of the first half come from the left. */
    size_t low = half > right ? half - right : 0;
    size_t high = half < left ? half : left;
    while (low < high) {
        size_t i = low + (high - low) / 2;
        if (out_of_order(order, merge->left + i * size, merge->right + (half - i - 1) * size))
            high = i;
        else
            low = i + 1;
    }

    struct merge second = *merge;
    second.left = merge->left_end = merge->left + low * size;
    second.right = merge->right_end = merge->right + (half - low) * size;
    second.out += half * size;
    return second;
}

SKUA_VOID_TASK(merge_apart, (const struct order *, order)(struct merge *, merge))
{
    size_t bytes = (size_t)((merge->left_end - merge->left) + (merge->right_end - merge->right));
    if (bytes <= SERIAL_MERGE * order->size) {
        order->kernels->merge(order, merge);
        return;
    }
    struct merge second = split_merge(order, merge);
    merge_apart_task task = merge_apart_spawn(order, &second);
    merge_apart(order, merge);
    merge_apart_sync(task);
}

SKUA_VOID_TASK(mirror, (const struct order *, order)(char *, low)(char *, high)(size_t, count))
{
    if (count <= SERIAL_MIRROR) {
        order->kernels->mirror(order, low, high, count);
        return;
    }
    size_t outer = count / 2;
    mirror_task task =
        mirror_spawn(order, low + outer * order->size, high - outer * order->size, count - outer);
    mirror(order, low, high, outer);
    mirror_sync(task);
}

static void reverse(const struct order *order, char *begin, char *end)
{
    mirror(order, begin, end, length(order, begin, end) / 2);
}

/* --- With a spare array --- */

/* Turn what sort_part() left into sorted elements, in `spare` unless that is NULL. */
static void settle(const struct order *order, enum outcome outcome, char *begin, char *end,
                   char *spare)
{
    if (outcome == DESCENDING_RUN)
        reverse(order, begin, end);
    if (outcome != SORTED && spare)
        merge_apart(order, &(struct merge){begin, end, end, end, spare});
}

SKUA_TASK(enum outcome, sort_part,
          (const struct order *, order)(char *, items)(char *, spare)(size_t, count)(bool,
                                                                                     to_spare))
{
    if (count <= LEAF_ELEMENTS)
        return order->kernels->sort_leaf(order, items, spare, count, to_spare);

    /* Whole leaves are the quickest. */
    size_t half = (count + LEAF_ELEMENTS - 1) / LEAF_ELEMENTS / 2 * LEAF_ELEMENTS;
    size_t middle = half * order->size;
    size_t end = count * order->size;
    enum outcome lower;
    enum outcome upper;
    if (count > SERIAL_SORT) {
        sort_part_task task =
            sort_part_spawn(order, items + middle, spare + middle, count - half, !to_spare);
        lower = sort_part(order, items, spare, half, !to_spare);
        upper = sort_part_sync(task);
    } else {
        lower = sort_part(order, items, spare, half, !to_spare);
        upper = sort_part(order, items + middle, spare + middle, count - half, !to_spare);
    }

    if (count - half == 1)
        upper = lower == SORTED ? upper : lower; /* one element is a run of either kind */
    if (lower != SORTED && lower == upper &&
        out_of_order(order, items + middle - order->size, items + middle) ==
            (lower == DESCENDING_RUN))
        return lower;

    settle(order, lower, items, items + middle, to_spare ? NULL : spare);
    settle(order, upper, items + middle, items + end, to_spare ? NULL : spare + middle);
    char *from = to_spare ? items : spare;
    char *to = to_spare ? spare : items;
    merge_apart(order, &(struct merge){from, from + middle, from + middle, from + end, to});
    return SORTED;
}

static void sort_with_spare(const struct order *order, char *items, char *spare, size_t count)
{
    enum outcome outcome = sort_part(order, items, spare, count, false);
    settle(order, outcome, items, items + count * order->size, NULL);
}

/* --- In place --- */

NOT_INLINED static void sort_on_stack(const struct order *order, char *items, size_t count)
{
    CACHE_ALIGNED char spare[STACK_BYTES];
    sort_with_spare(order, items, spare, count);
}

NOT_INLINED static void merge_on_stack(const struct order *order, char *begin, char *middle,
                                       char *end)
{
    char merged[STACK_BYTES];
    order->kernels->merge(order, &(struct merge){begin, middle, middle, end, merged});
    memcpy(begin, merged, (size_t)(end - begin));
}

SKUA_VOID_TASK(merge_in_place,
               (const struct order *, order)(char *, begin)(char *, middle)(char *, end))
{
    if (begin == middle || middle == end)
        return;
    if (end - begin <= STACK_BYTES) {
        merge_on_stack(order, begin, middle, end);
        return;
    }
    struct merge first = {begin, middle, middle, end, begin};
    struct merge second = split_merge(order, &first);

    /* Three reversals bring the right run's head in front of the left run's tail. */
    if (second.left != middle && second.right != middle) {
        reverse(order, second.left, middle);
        reverse(order, middle, second.right);
        reverse(order, second.left, second.right);
    }
    merge_in_place_task task = merge_in_place_spawn(order, second.out, second.right, end);
    merge_in_place(order, begin, second.left, second.out);
    merge_in_place_sync(task);
}

SKUA_VOID_TASK(sort_in_place, (const struct order *, order)(char *, items)(size_t, count))
{
    if (count < 2)
        return;
    if (count * order->size <= STACK_BYTES) {
        sort_on_stack(order, items, count);
        return;
    }
    char *middle = items + count / 2 * order->size;
    sort_in_place_task task = sort_in_place_spawn(order, middle, count - count / 2);
    sort_in_place(order, items, count / 2);
    sort_in_place_sync(task);
    merge_in_place(order, items, middle, items + count * order->size);
}

/* --- Choosing a way --- */

static struct order order_of(const struct sort_spec *spec, bool indirect)
{
    struct order order = {indirect ? sizeof(char *) : spec->size, spec->compare, spec->arg,
                          indirect, NULL};
    order.kernels = kernels_for(&order);
    return order;
}

/* Bring the element at sources[i] to place i, one cycle of the permutation at a time. */
static void permute(const struct sort_spec *spec, char **sources)
{
    for (size_t start = 0; start < spec->count; start++) {
        char *first = spec->base + start * spec->size;
        char *place = first;
        size_t i = start;
        while (sources[i] != first) {
            char *source = sources[i];
            swap_bytes(place, source, spec->size);
            sources[i] = place;
            place = source;
            i = (size_t)(source - spec->base) / spec->size;
        }
        sources[i] = place;
    }
}

/* This and the next return false, having done nothing, if there is no memory. */
static bool sort_through_pointers(const struct sort_spec *spec)
{
    char **pointers = malloc(2 * spec->count * sizeof *pointers);
    if (!pointers)
        return false;
    for (size_t i = 0; i < spec->count; i++)
        pointers[i] = spec->base + i * spec->size;
    struct order order = order_of(spec, true);
    sort_with_spare(&order, (char *)pointers, (char *)(pointers + spec->count), spec->count);
    permute(spec, pointers);
    free(pointers);
    return true;
}

static bool sort_directly(const struct sort_spec *spec)
{
    /* The comparator sees the spare array. Aligning it by hand lets malloc() reuse the block from
     * one sort to the next, which spares the page faults. */
    char *memory = malloc(spec->count * spec->size + CACHE_LINE);
    if (!memory)
        return false;
    struct order order = order_of(spec, false);
    sort_with_spare(&order, spec->base, memory + -(uintptr_t)memory % CACHE_LINE, spec->count);
    free(memory);
    return true;
}

static void sort_somehow(void *arg)
{
    const struct sort_spec *spec = arg;
    if (spec->size > LARGEST_DIRECT ? sort_through_pointers(spec)
                                    : spec->count * spec->size > STACK_BYTES && sort_directly(spec))
        return;
    struct order order = order_of(spec, false);
    sort_in_place(&order, spec->base, spec->count);
}

void sort_run(struct sched *sched, const struct sort_spec *spec)
{
    if (spec->count > 1 && spec->size > 0)
        visit_run(sched, sort_somehow, (void *)spec);
}
