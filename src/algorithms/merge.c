/* A comparison is a call whose answer cannot be predicted. So nothing branches on it, and a merge
 * works from both ends at once, which gives the processor two independent chains to overlap. */
#include "algorithms/merge.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

/* Steps at each end between two looks for a streak from one run, */
#define BATCH 16
/* and the elements of a streak that one comparison then moves. */
#define STRIDE 8

/* Each function below takes its order by value, and is inlined where the size is a constant. */

SPECIALISED bool goes_behind(struct order order, const char *a, const char *b)
{
    if (order.indirect)
        return order.compare(*(char *const *)a, *(char *const *)b, order.arg) > 0;
    return order.compare(a, b, order.arg) > 0;
}

SPECIALISED void copy_ends(char *to, const char *from, size_t size, size_t end)
{
    memcpy(to, from, end);
    memcpy(to + size - end, from + size - end, end);
}

/* memcpy(), without the call for a small size that is not a constant. `size` is not 0. */
SPECIALISED void copy(char *to, const char *from, size_t size)
{
    if (__builtin_constant_p(size) || size > 64)
        memcpy(to, from, size);
    else if (size >= 32)
        copy_ends(to, from, size, 32);
    else if (size >= 16)
        copy_ends(to, from, size, 16);
    else if (size >= 8)
        copy_ends(to, from, size, 8);
    else if (size >= 4)
        copy_ends(to, from, size, 4);
    else if (size >= 2)
        copy_ends(to, from, size, 2);
    else
        *to = *from;
}

SPECIALISED void swap(char *a, char *b, size_t size)
{
    char held[32];
    for (; size >= sizeof held; size -= sizeof held, a += sizeof held, b += sizeof held) {
        memcpy(held, a, sizeof held);
        memcpy(a, b, sizeof held);
        memcpy(b, held, sizeof held);
    }
    if (size == 0)
        return;
    copy(held, a, size);
    copy(a, b, size);
    copy(b, held, size);
}

/* `which` ? b : a, spelled so that no compiler makes a branch of it. */
SPECIALISED const char *pick(size_t which, const char *a, const char *b)
{
    return a + ((b - a) & -(ptrdiff_t)which);
}

SPECIALISED void take_least(struct order order, struct merge *rest)
{
    size_t from_right = goes_behind(order, rest->left, rest->right);
    copy(rest->out, pick(from_right, rest->left, rest->right), order.size);
    rest->out += order.size;
    rest->right += from_right * order.size;
    rest->left += (from_right ^ 1) * order.size;
}

SPECIALISED void take_greatest(struct order order, struct merge *rest, char *to)
{
    size_t from_left =
        goes_behind(order, rest->left_end - order.size, rest->right_end - order.size);
    copy(to, pick(from_left, rest->right_end, rest->left_end) - order.size, order.size);
    rest->left_end -= from_left * order.size;
    rest->right_end -= (from_left ^ 1) * order.size;
}

static inline char *out_end(const struct merge *rest)
{
    return rest->out + (rest->left_end - rest->left) + (rest->right_end - rest->right);
}

/* In bytes. Negative if the two ends have both taken the same element, which only an inconsistent
 * comparator can bring about. The runs are never written, so the merge can then start afresh. */
static inline ptrdiff_t shorter_run(const struct merge *rest)
{
    ptrdiff_t left = rest->left_end - rest->left;
    ptrdiff_t right = rest->right_end - rest->right;
    return left < right ? left : right;
}

static void concatenate(struct merge runs)
{
    size_t left = (size_t)(runs.left_end - runs.left);
    memcpy(runs.out, runs.left, left);
    memcpy(runs.out + left, runs.right, (size_t)(runs.right_end - runs.right));
}

/* Move whole strides for as long as one run supplies them, at the front and then at the back. */
SPECIALISED void take_streaks(struct order order, struct merge *rest)
{
    const size_t stride = STRIDE * order.size;
    const size_t last = stride - order.size;
    for (; shorter_run(rest) >= (ptrdiff_t)stride; rest->out += stride) {
        if (!goes_behind(order, rest->left + last, rest->right)) {
            memcpy(rest->out, rest->left, stride);
            rest->left += stride;
        } else if (goes_behind(order, rest->left, rest->right + last)) {
            memcpy(rest->out, rest->right, stride);
            rest->right += stride;
        } else {
            break;
        }
    }
    while (shorter_run(rest) >= (ptrdiff_t)stride) {
        char *to = out_end(rest) - stride;
        if (!goes_behind(order, rest->left_end - order.size, rest->right_end - stride)) {
            rest->right_end -= stride;
            memcpy(to, rest->right_end, stride);
        } else if (goes_behind(order, rest->left_end - stride, rest->right_end - order.size)) {
            rest->left_end -= stride;
            memcpy(to, rest->left_end, stride);
        } else {
            break;
        }
    }
}

/* Nothing here is speculated past a comparison, so what pointers lead to has to be asked for. */
SPECIALISED void prefetch_next_batch(const struct merge *rest)
{
    __builtin_prefetch(((char **)rest->left)[BATCH]);
    __builtin_prefetch(((char **)rest->right)[BATCH]);
    __builtin_prefetch(((char **)rest->left_end)[-BATCH]);
    __builtin_prefetch(((char **)rest->right_end)[-BATCH]);
}

SPECIALISED void merge_runs(struct order order, const struct merge *whole)
{
    const ptrdiff_t batch = BATCH * (ptrdiff_t)order.size;
    struct merge rest = *whole;
    ptrdiff_t bytes;
    /* Neither end can run off a run in as many steps as the shorter one has elements. */
    while ((bytes = shorter_run(&rest)) > 0) {
        const char *left_before = rest.left;
        char *back = out_end(&rest);
        for (const char *stop = rest.out + (bytes < batch ? bytes : batch); rest.out < stop;) {
            if (order.indirect && bytes >= 2 * batch)
                prefetch_next_batch(&rest);
            take_least(order, &rest);
            back -= order.size;
            take_greatest(order, &rest, back);
        }
        if (rest.left == left_before || rest.left - left_before == batch)
            take_streaks(order, &rest);
    }
    concatenate(bytes == 0 ? rest : *whole);
}

/* Two neighbouring runs of `bytes` each. The last element needs no comparison. */
SPECIALISED void merge_twins(struct order order, char *from, char *to, size_t bytes)
{
    struct merge rest = {from, from + bytes, from + bytes, from + 2 * bytes, to};
    take_least(order, &rest);
    for (char *back = to + 2 * bytes - order.size; back > rest.out; back -= order.size) {
        take_greatest(order, &rest, back);
        take_least(order, &rest);
    }
    if (shorter_run(&rest) == 0)
        copy(rest.out, rest.left < rest.left_end ? rest.left : rest.right, order.size);
    else
        memcpy(to, from, 2 * bytes);
}

/* SORTED stands for neither kind of run. */
SPECIALISED enum outcome find_run(struct order order, const char *items, size_t count)
{
    bool descends = count > 1 && goes_behind(order, items, items + order.size);
    for (size_t i = 2; i < count; i++)
        if (goes_behind(order, items + (i - 1) * order.size, items + i * order.size) != descends)
            return SORTED;
    return descends ? DESCENDING_RUN : ASCENDING_RUN;
}

SPECIALISED void sort_pairs(struct order order, const char *from, char *to, size_t count)
{
    for (; count >= 2; count -= 2, from += 2 * order.size, to += 2 * order.size) {
        size_t first = goes_behind(order, from, from + order.size) * order.size;
        copy(to, from + first, order.size);
        copy(to + order.size, from + (order.size - first), order.size);
    }
    if (count > 0)
        copy(to, from, order.size);
}

SPECIALISED enum outcome sort_leaf(struct order order, const struct order *shared, char *items,
                                   char *spare, size_t count, bool into_spare)
{
    enum outcome run = find_run(order, items, count);
    if (run != SORTED)
        return run;
    sort_pairs(order, items, spare, count);

    const size_t bytes = count * order.size;
    char *from = spare;
    char *to = items;
    for (size_t width = 2 * order.size; width < bytes; width *= 2) {
        size_t at = 0;
        for (; at + 2 * width <= bytes; at += 2 * width)
            merge_twins(order, from + at, to + at, width);
        if (at < bytes) {
            char *middle = from + (at + width < bytes ? at + width : bytes);
            order.kernels->merge(shared,
                                 &(struct merge){from + at, middle, middle, from + bytes, to + at});
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    if ((from == spare) != into_spare)
        memcpy(to, from, bytes);
    return SORTED;
}

SPECIALISED void mirror(struct order order, char *low, char *high, size_t count)
{
    for (size_t i = 0; i < count; i++)
        swap(low + i * order.size, high - (i + 1) * order.size, order.size);
}

SPECIALISED struct order fixed(const struct order *order, size_t size, bool indirect)
{
    return (struct order){size, order->compare, order->arg, indirect, order->kernels, 0};
}

#define DEFINE_KERNELS(name, size, indirect)                                                    \
    static enum outcome name##_sort_leaf(const struct order *order, char *items, char *spare,   \
                                         size_t count, bool into_spare)                         \
    {                                                                                           \
        return sort_leaf(fixed(order, size, indirect), order, items, spare, count, into_spare); \
    }                                                                                           \
    static void name##_merge(const struct order *order, const struct merge *merge)              \
    {                                                                                           \
        merge_runs(fixed(order, size, indirect), merge);                                        \
    }                                                                                           \
    static void name##_mirror(const struct order *order, char *low, char *high, size_t count)   \
    {                                                                                           \
        mirror(fixed(order, size, indirect), low, high, count);                                 \
    }                                                                                           \
    static const struct kernels name = {name##_sort_leaf, name##_merge, name##_mirror}

#define LARGEST_SPECIALISED 32

DEFINE_KERNELS(size_4, 4, false);
DEFINE_KERNELS(size_8, 8, false);
DEFINE_KERNELS(size_12, 12, false);
DEFINE_KERNELS(size_16, 16, false);
DEFINE_KERNELS(size_24, 24, false);
DEFINE_KERNELS(size_32, 32, false);
DEFINE_KERNELS(any_size, order->size, false);
DEFINE_KERNELS(pointers, sizeof(char *), true);

const struct kernels *kernels_for(const struct order *order)
{
    static const struct kernels *const by_size[LARGEST_SPECIALISED + 1] = {
        [4] = &size_4,   [8] = &size_8,   [12] = &size_12,
        [16] = &size_16, [24] = &size_24, [32] = &size_32,
    };
    if (order->indirect)
        return &pointers;
    bool listed = order->size <= LARGEST_SPECIALISED && by_size[order->size];
    return listed ? by_size[order->size] : &any_size;
}

bool out_of_order(const struct order *order, const char *a, const char *b)
{
    return goes_behind(*order, a, b);
}

void swap_bytes(char *a, char *b, size_t size)
{
    swap(a, b, size);
}
