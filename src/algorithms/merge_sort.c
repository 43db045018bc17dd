#include "algorithms/merge_sort.h"

#include "algorithms/moves.h"
#include "os/atomics.h"
#include "os/inlining.h"
#include "os/memory.h"

#include <skua/typed.h>
#include <stdatomic.h>

/* Work on no more elements than this is not shared: each is a few microseconds' worth. */
#define SERIAL_MERGE 4096
#define SERIAL_CHECK 2048

#define STACK_BYTES 4096

/* What became of elements that were to be sorted. A run is left as it was found. */
enum outcome {
    SORTED,
    ASCENDING_RUN,
    DESCENDING_RUN /* strictly, so that reversing it is stable */
};

/* --- Merging and runs --- */

static size_t length(const struct order *order, const char *begin, const char *end)
{
    return (size_t)(end - begin) / order->by.size;
}

SKUA_VOID_TASK(merge_apart, (const struct order *, order)(skua_merge_ *, merge))
{
    size_t bytes = (size_t)((merge->left_end - merge->left) + (merge->right_end - merge->right));
    if (bytes <= SERIAL_MERGE * order->by.size) {
        order->kernels.merge(&order->by, merge);
        return;
    }
    skua_merge_ second = skua_split_merge_(order->by, merge, bytes / order->by.size / 2);
    merge_apart_task task = merge_apart_spawn(order, &second);
    merge_apart(order, merge);
    merge_apart_sync(task);
}

/* Bring [middle, end) in front of [begin, middle). */
static void rotate(const struct order *order, char *begin, char *middle, char *end)
{
    if (middle - begin == end - middle) {
        swap_apart(begin, middle, (size_t)(end - middle));
    } else if (begin != middle && middle != end) {
        reverse_elements(begin, length(order, begin, middle), order->by.size);
        reverse_elements(middle, length(order, middle, end), order->by.size);
        reverse_elements(begin, length(order, begin, end), order->by.size);
    }
}

/* Whether two parts that meet at `middle` are one run. */
static bool is_one_run(const struct order *order, enum outcome lower, enum outcome upper,
                       const char *middle)
{
    return lower != SORTED && lower == upper &&
           skua_goes_behind_(order->by, middle - order->by.size, middle) ==
               (lower == DESCENDING_RUN);
}

static bool starts_down(const struct order *order, const char *items, size_t count)
{
    return count > 1 && skua_goes_behind_(order->by, items, items + order->by.size);
}

struct run_check {
    const struct order *order;
    const char *items;
    bool descends;
    atomic_bool is_broken; /* relaxed: only a hint until the tasks have been joined */
};

static void check_run(size_t begin, size_t end, void *arg)
{
    struct run_check *check = arg;
    const struct order *order = check->order;
    if (!atomic_load_explicit(&check->is_broken, memory_order_relaxed) &&
        !order->kernels.is_run(&order->by, check->items + begin * order->by.size, end - begin + 1,
                               check->descends))
        atomic_store_explicit(&check->is_broken, true, memory_order_relaxed);
}

bool sort_if_run(const struct order *order, char *items, size_t count)
{
    if (count < 2)
        return true;
    struct run_check check = {order, items, starts_down(order, items, count), false};
    /* Most arrays show at once that they are no run. */
    size_t head = least(count - 1, SKUA_SHORT_RUN_);
    check_run(1, head, &check);
    if (!check.is_broken)
        for_pieces(head, count - 1, least(SERIAL_CHECK, per_piece(order->by.size)), check_run,
                   &check);
    if (!check.is_broken && check.descends)
        reverse_elements(items, count, order->by.size);
    return !check.is_broken;
}

/* --- With a spare array --- */

/* Turn what sort_part() left into sorted elements, in `spare` unless that is NULL. */
static void settle(const struct order *order, enum outcome outcome, char *begin, char *end,
                   char *spare)
{
    if (outcome == DESCENDING_RUN)
        reverse_elements(begin, length(order, begin, end), order->by.size);
    if (outcome != SORTED && spare)
        merge_apart(order, &(skua_merge_){begin, end, end, end, spare});
}

SKUA_TASK(enum outcome, sort_part,
          (const struct order *, order)(char *, items)(char *, spare)(size_t, count)(bool,
                                                                                     to_spare))
{
    if (count <= SKUA_LEAF_) {
        bool descends = starts_down(order, items, count);
        if (count <= 2 ||
            order->kernels.is_run(&order->by, items + order->by.size, count - 1, descends))
            return descends ? DESCENDING_RUN : ASCENDING_RUN;
        order->kernels.sort_leaf(&order->by, items, spare, count, to_spare);
        return SORTED;
    }

    /* Whole leaves are the quickest. */
    size_t half = (count + SKUA_LEAF_ - 1) / SKUA_LEAF_ / 2 * SKUA_LEAF_;
    size_t middle = half * order->by.size;
    size_t end = count * order->by.size;
    sort_part_task task =
        sort_part_spawn(order, items + middle, spare + middle, count - half, !to_spare);
    enum outcome lower = sort_part(order, items, spare, half, !to_spare);
    enum outcome upper = sort_part_sync(task);

    if (count - half == 1)
        upper = lower == SORTED ? upper : lower; /* one element is a run of either kind */
    if (is_one_run(order, lower, upper, items + middle))
        return lower;

    settle(order, lower, items, items + middle, to_spare ? NULL : spare);
    settle(order, upper, items + middle, items + end, to_spare ? NULL : spare + middle);
    char *from = to_spare ? items : spare;
    char *to = to_spare ? spare : items;
    merge_apart(order, &(skua_merge_){from, from + middle, from + middle, from + end, to});
    return SORTED;
}

/* --- In place, with a little scratch memory or none --- */

/* Work on [begin, end) with as many bytes at `spare`. Only a merge has a `middle`. */
static enum outcome use_spare(const struct order *order, char *begin, char *middle, char *end,
                              char *spare)
{
    if (!middle)
        return sort_part(order, begin, spare, length(order, begin, end), false);
    merge_apart(order, &(skua_merge_){begin, middle, middle, end, spare});
    copy_apart(begin, spare, (size_t)(end - begin));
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
    struct scratch spare;
    if (bytes > order->most_spare || !scratch_take(&spare, bytes))
        return false;
    *outcome = use_spare(order, begin, middle, end, spare.bytes);
    free(spare.block);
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
    skua_merge_ first = {begin, middle, middle, end, begin};
    skua_merge_ second = skua_split_merge_(order->by, &first, is_even ? left : all / 2);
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
    char *middle = begin + count / 2 * order->by.size;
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

void merge_sort(const struct order *order, char *begin, size_t count)
{
    char *end = begin + count * order->by.size;
    settle(order, sort_in_place(order, begin, end), begin, end, NULL);
}
