#include "algorithms/sort.h"

#include "algorithms/merge.h"

#include <skua/typed.h>
#include <stdlib.h>
#include <string.h>

/* Work on no more elements than this is not shared: each is a few microseconds' worth. */
#define SERIAL_SORT 256
#define SERIAL_MERGE 4096
#define SERIAL_MIRROR 8192
#define SERIAL_SWAP_BYTES ((size_t)64 << 10)

/* Larger elements are sorted through pointers, and then moved once. */
#define LARGEST_DIRECT 64

#define STACK_BYTES 4096

/* The scratch memory that one thread may hold: this much, or this share of the array if that is
 * more. Longer runs are first cut into merges of that length, which moves each element a bounded
 * number of times more. */
#define SPARE_BYTES ((size_t)512 << 10)
#define SPARE_SHARE 128

/* Keeps a function's stack buffer out of the frames of the recursion that calls it. */
#define NOT_INLINED __attribute__((noinline))

/* --- Merging and reversing --- */

static size_t length(const struct order *order, const char *begin, const char *end)
{
    return (size_t)(end - begin) / order->size;
}

/* Shrink `merge` to the first `half` elements of its output, and return the rest. */
static struct merge split_merge(const struct order *order, struct merge *merge, size_t half)
{
    const size_t size = order->size;
    size_t left = length(order, merge->left, merge->left_end);
    size_t right = length(order, merge->right, merge->right_end);

    /* Search for how many of them come from the left. */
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
    struct merge second = split_merge(order, merge, bytes / order->size / 2);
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

SKUA_VOID_TASK(swap_apart, (char *, a)(char *, b)(size_t, bytes))
{
    if (bytes <= SERIAL_SWAP_BYTES) {
        swap_bytes(a, b, bytes);
        return;
    }
    swap_apart_task task = swap_apart_spawn(a + bytes / 2, b + bytes / 2, bytes - bytes / 2);
    swap_apart(a, b, bytes / 2);
    swap_apart_sync(task);
}

/* Bring [middle, end) in front of [begin, middle). */
static void rotate(const struct order *order, char *begin, char *middle, char *end)
{
    if (middle - begin == end - middle) {
        swap_apart(begin, middle, (size_t)(end - middle));
    } else if (begin != middle && middle != end) {
        reverse(order, begin, middle);
        reverse(order, middle, end);
        reverse(order, begin, end);
    }
}

/* Whether two parts that meet at `middle` are one run. */
static bool is_one_run(const struct order *order, enum outcome lower, enum outcome upper,
                       const char *middle)
{
    return lower != SORTED && lower == upper &&
           out_of_order(order, middle - order->size, middle) == (lower == DESCENDING_RUN);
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
    if (is_one_run(order, lower, upper, items + middle))
        return lower;

    settle(order, lower, items, items + middle, to_spare ? NULL : spare);
    settle(order, upper, items + middle, items + end, to_spare ? NULL : spare + middle);
    char *from = to_spare ? items : spare;
    char *to = to_spare ? spare : items;
    merge_apart(order, &(struct merge){from, from + middle, from + middle, from + end, to});
    return SORTED;
}

/* --- In place, with a little scratch memory or none --- */

/* Work on [begin, end) with as many bytes at `spare`. Only a merge has a `middle`. */
static enum outcome use_spare(const struct order *order, char *begin, char *middle, char *end,
                              char *spare)
{
    if (!middle)
        return sort_part(order, begin, spare, length(order, begin, end), false);
    merge_apart(order, &(struct merge){begin, middle, middle, end, spare});
    memcpy(begin, spare, (size_t)(end - begin));
    return SORTED;
}

NOT_INLINED static enum outcome use_stack(const struct order *order, char *begin, char *middle,
                                          char *end)
{
    CACHE_ALIGNED char spare[STACK_BYTES];
    return use_spare(order, begin, middle, end, spare);
}

/* False, having done nothing, if the range is too long for the memory that there is. */
static bool try_spare(const struct order *order, char *begin, char *middle, char *end,
                      enum outcome *outcome)
{
    size_t bytes = (size_t)(end - begin);
    if (bytes <= STACK_BYTES) {
        *outcome = use_stack(order, begin, middle, end);
        return true;
    }
    /* The comparator sees the spare array. Aligning it by hand lets malloc() reuse the block from
     * one time to the next, which spares the page faults. */
    char *memory = bytes <= order->most_spare ? malloc(bytes + CACHE_LINE) : NULL;
    if (!memory)
        return false;
    *outcome = use_spare(order, begin, middle, end, memory + -(uintptr_t)memory % CACHE_LINE);
    free(memory);
    return true;
}

SKUA_VOID_TASK(merge_in_place,
               (const struct order *, order)(char *, begin)(char *, middle)(char *, end))
{
    enum outcome unused;
    if (begin == middle || middle == end || try_spare(order, begin, middle, end, &unused))
        return;
    /* Cut where the runs meet, and the two pieces that change places are equally long. */
    size_t left = length(order, begin, middle);
    size_t all = length(order, begin, end);
    bool is_even = left >= all / 4 && all - left >= all / 4;
    struct merge first = {begin, middle, middle, end, begin};
    struct merge second = split_merge(order, &first, is_even ? left : all / 2);
    rotate(order, second.left, middle, second.right);

    merge_in_place_task task = merge_in_place_spawn(order, second.out, second.right, end);
    merge_in_place(order, begin, second.left, second.out);
    merge_in_place_sync(task);
}

SKUA_TASK(enum outcome, sort_in_place, (const struct order *, order)(char *, begin)(char *, end))
{
    enum outcome lower = SORTED;
    size_t count = length(order, begin, end);
    if (count < 2 || try_spare(order, begin, NULL, end, &lower))
        return lower;
    char *middle = begin + count / 2 * order->size;
    sort_in_place_task task = sort_in_place_spawn(order, middle, end);
    lower = sort_in_place(order, begin, middle);
    enum outcome upper = sort_in_place_sync(task);
    if (is_one_run(order, lower, upper, middle))
        return lower;

    settle(order, lower, begin, middle, NULL);
    settle(order, upper, middle, end, NULL);
    merge_in_place(order, begin, middle, end);
    return SORTED;
}

static void sort_elements(const struct order *order, char *begin, size_t count)
{
    char *end = begin + count * order->size;
    settle(order, sort_in_place(order, begin, end), begin, end, NULL);
}

/* --- Choosing a way --- */

static struct order order_of(const struct sort_spec *spec, bool indirect)
{
    size_t size = indirect ? sizeof(char *) : spec->size;
    size_t share = spec->count * size / SPARE_SHARE;
    struct order order = {size, spec->compare, spec->arg, indirect,
                          .most_spare = share > SPARE_BYTES ? share : SPARE_BYTES};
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

/* False, having done nothing, if there is no memory. */
static bool sort_through_pointers(const struct sort_spec *spec)
{
    char **pointers = malloc(spec->count * sizeof *pointers);
    if (!pointers)
        return false;
    for (size_t i = 0; i < spec->count; i++)
        pointers[i] = spec->base + i * spec->size;
    struct order order = order_of(spec, true);
    sort_elements(&order, (char *)pointers, spec->count);
    permute(spec, pointers);
    free(pointers);
    return true;
}

static void sort_somehow(void *arg)
{
    const struct sort_spec *spec = arg;
    if (spec->size > LARGEST_DIRECT && sort_through_pointers(spec))
        return;
    struct order order = order_of(spec, false);
    sort_elements(&order, spec->base, spec->count);
}

void sort_run(struct sched *sched, const struct sort_spec *spec)
{
    if (spec->count > 1 && spec->size > 0)
        visit_run(sched, sort_somehow, (void *)spec);
}
