/** @file skua/merge.h
 * Private: the serial inner loops of the sorts, which are compiled once for each comparison.
 *
 * The answer of a comparison cannot be predicted. So nothing branches on it, and a merge works from
 * both ends at once, which gives the processor independent chains to overlap. Whatever the
 * comparison answers, each loop stays inside its arrays and writes a permutation of what it read.
 *
 * The layouts here are compiled into programs. A change to them takes a new number on
 * skua_sort_v1_().
 */
#ifndef SKUA_MERGE_H
#define SKUA_MERGE_H

#include <skua/port.h>

/* The most elements that a leaf has. */
#define SKUA_LEAF_ 256
/* Where a comparison is a call, runs of this many are worth looking for streaks in. */
#define SKUA_SHORT_RUN_ 32
/* Steps at each end between two looks for a streak from one run, */
#define SKUA_BATCH_ 16
/* and the elements of a streak that one comparison then moves. */
#define SKUA_STRIDE_ 8
/* A merge of runs this long is worth the search that cuts it in two. */
#define SKUA_LONG_RUN_ 128

SKUA_BEGIN_

/* The inline functions take this by value, and are inlined where most of it is constant. */
typedef struct skua_order_ {
    size_t size; /* of an element */
    int (*compare)(const void *a, const void *b, void *arg);
    void *arg;
    bool indirect; /* an element is a pointer to what is compared */
    bool inlined;  /* the comparison is no call, so there are registers for two merges at once */
} skua_order_;

/* Two sorted runs, and a place for both that overlaps neither. Left comes first among equals. */
typedef struct skua_merge_ {
    char *left;
    char *left_end;
    char *right;
    char *right_end;
    char *out;
} skua_merge_;

typedef struct skua_kernels_ {
    /* Whether each element is strictly below the one before it if `descends`, or else none is. */
    bool (*is_run)(const skua_order_ *order, const char *items, size_t count, bool descends);
    /* Sort into `spare` or into `items`, using both. */
    void (*sort_leaf)(const skua_order_ *order, char *items, char *spare, size_t count,
                      bool into_spare);
    void (*merge)(const skua_order_ *order, const skua_merge_ *merge);
} skua_kernels_;

SKUA_INLINE_ const void *skua_target_(const void *pointer)
{
    return *(char *const *)pointer;
}

/* Whether `a`, which was in front of `b`, has to go behind it. */
SKUA_INLINE_ bool skua_goes_behind_(skua_order_ order, const char *a, const char *b)
{
    if (order.indirect)
        return order.compare(skua_target_(a), skua_target_(b), order.arg) > 0;
    return order.compare(a, b, order.arg) > 0;
}

SKUA_INLINE_ void skua_copy_ends_(char *to, const char *from, size_t size, size_t end)
{
    __builtin_memcpy(to, from, end);
    __builtin_memcpy(to + size - end, from + size - end, end);
}

/* memcpy(), without the call for a small size that is not a constant. `size` is not 0. */
SKUA_INLINE_ void skua_copy_(char *to, const char *from, size_t size)
{
    if (__builtin_constant_p(size) || size > 96)
        __builtin_memcpy(to, from, size);
    else if (size > 64)
        skua_copy_ends_(to, from, size, 48);
    else if (size >= 32)
        skua_copy_ends_(to, from, size, 32);
    else if (size >= 16)
        skua_copy_ends_(to, from, size, 16);
    else if (size >= 8)
        skua_copy_ends_(to, from, size, 8);
    else if (size >= 4)
        skua_copy_ends_(to, from, size, 4);
    else if (size >= 2)
        skua_copy_ends_(to, from, size, 2);
    else
        *to = *from;
}

/* -1 for true and 0 for false, hidden from the compiler, which would otherwise branch on it. */
SKUA_INLINE_ ptrdiff_t skua_mask_(bool answer)
{
    ptrdiff_t mask = -(ptrdiff_t)answer;
    __asm__("" : "+r"(mask));
    return mask;
}

/* `mask` ? b : a */
SKUA_INLINE_ const char *skua_pick_(ptrdiff_t mask, const char *a, const char *b)
{
    return a + ((b - a) & mask);
}

SKUA_INLINE_ void skua_take_least_(skua_order_ order, skua_merge_ *rest, char *to)
{
    ptrdiff_t from_right = skua_mask_(skua_goes_behind_(order, rest->left, rest->right));
    skua_copy_(to, skua_pick_(from_right, rest->left, rest->right), order.size);
    rest->right -= from_right * (ptrdiff_t)order.size;
    rest->left += (from_right + 1) * (ptrdiff_t)order.size;
}

SKUA_INLINE_ void skua_take_greatest_(skua_order_ order, skua_merge_ *rest, char *to)
{
    ptrdiff_t from_left = skua_mask_(
        skua_goes_behind_(order, rest->left_end - order.size, rest->right_end - order.size));
    skua_copy_(to, skua_pick_(from_left, rest->right_end, rest->left_end) - order.size, order.size);
    rest->left_end += from_left * (ptrdiff_t)order.size;
    rest->right_end -= (from_left + 1) * (ptrdiff_t)order.size;
}

SKUA_INLINE_ char *skua_out_end_(const skua_merge_ *rest)
{
    return rest->out + (rest->left_end - rest->left) + (rest->right_end - rest->right);
}

/* In bytes. Negative if the two ends have both taken the same element, which only an inconsistent
 * comparison can bring about. The runs are never written, so the merge can then start afresh. */
SKUA_INLINE_ ptrdiff_t skua_shorter_run_(const skua_merge_ *rest)
{
    ptrdiff_t left = rest->left_end - rest->left;
    ptrdiff_t right = rest->right_end - rest->right;
    return left < right ? left : right;
}

/* Shrink `merge` to the first `half` elements of its output, and return the rest. */
SKUA_INLINE_ skua_merge_ skua_split_merge_(skua_order_ order, skua_merge_ *merge, size_t half)
{
    const size_t size = order.size;
    size_t left = (size_t)(merge->left_end - merge->left) / size;
    size_t right = (size_t)(merge->right_end - merge->right) / size;
    skua_merge_ second = *merge;

    /* Search for how many of them come from the left. */
    size_t low = half > right ? half - right : 0;
    for (size_t span = (half < left ? half : left) - low; span > 0; span /= 2) {
        size_t i = low + span / 2;
        bool is_out =
            skua_goes_behind_(order, merge->left + i * size, merge->right + (half - i - 1) * size);
        low += (span - span / 2) & (size_t)skua_mask_(!is_out);
    }

    second.left = merge->left_end = merge->left + low * size;
    second.right = merge->right_end = merge->right + (half - low) * size;
    second.out += half * size;
    return second;
}

/* Move whole strides for as long as one run supplies them, at the front and then at the back. */
SKUA_INLINE_ void skua_take_streaks_(skua_order_ order, skua_merge_ *rest)
{
    const size_t stride = SKUA_STRIDE_ * order.size;
    const size_t last = stride - order.size;
    for (; skua_shorter_run_(rest) >= (ptrdiff_t)stride; rest->out += stride) {
        if (!skua_goes_behind_(order, rest->left + last, rest->right)) {
            __builtin_memcpy(rest->out, rest->left, stride);
            rest->left += stride;
        } else if (skua_goes_behind_(order, rest->left, rest->right + last)) {
            __builtin_memcpy(rest->out, rest->right, stride);
            rest->right += stride;
        } else {
            break;
        }
    }
    while (skua_shorter_run_(rest) >= (ptrdiff_t)stride) {
        char *to = skua_out_end_(rest) - stride;
        if (!skua_goes_behind_(order, rest->left_end - order.size, rest->right_end - stride)) {
            rest->right_end -= stride;
            __builtin_memcpy(to, rest->right_end, stride);
        } else if (skua_goes_behind_(order, rest->left_end - stride,
                                     rest->right_end - order.size)) {
            rest->left_end -= stride;
            __builtin_memcpy(to, rest->left_end, stride);
        } else {
            break;
        }
    }
}

/* Nothing here is speculated past a comparison, so what pointers lead to has to be asked for. */
SKUA_INLINE_ void skua_prefetch_batch_(const skua_merge_ *rest)
{
    const size_t ahead = SKUA_BATCH_ * sizeof(char *);
    __builtin_prefetch(skua_target_(rest->left + ahead));
    __builtin_prefetch(skua_target_(rest->right + ahead));
    __builtin_prefetch(skua_target_(rest->left_end - ahead));
    __builtin_prefetch(skua_target_(rest->right_end - ahead));
}

/* Advance two merges together, until one nears its end or meets a streak. */
SKUA_INLINE_ void skua_merge_abreast_(skua_order_ order, skua_merge_ *first, skua_merge_ *second)
{
    const ptrdiff_t size = (ptrdiff_t)order.size;
    const ptrdiff_t batch = SKUA_BATCH_ * size;
    skua_merge_ a = *first;
    skua_merge_ b = *second;
    const ptrdiff_t apart = b.out - a.out;
    char *back = skua_out_end_(&a);
    if (skua_out_end_(&b) - back != apart)
        return;
    while (skua_shorter_run_(&a) >= batch && skua_shorter_run_(&b) >= batch) {
        const char *left_before = a.left;
        for (const char *stop = a.out + batch; a.out < stop; a.out += size) {
            back -= size;
            skua_take_least_(order, &a, a.out);
            skua_take_least_(order, &b, a.out + apart);
            skua_take_greatest_(order, &a, back);
            skua_take_greatest_(order, &b, back + apart);
        }
        if (a.left == left_before || a.left - left_before == batch)
            break;
    }
    b.out = a.out + apart;
    if (skua_shorter_run_(&a) >= 0 && skua_shorter_run_(&b) >= 0) {
        *first = a;
        *second = b;
    }
}

SKUA_INLINE_ void skua_merge_alone_(skua_order_ order, const skua_merge_ *whole)
{
    const ptrdiff_t batch = SKUA_BATCH_ * (ptrdiff_t)order.size;
    skua_merge_ rest = *whole;
    ptrdiff_t bytes;
    /* Neither end can run off a run in as many steps as the shorter one has elements. */
    while ((bytes = skua_shorter_run_(&rest)) > 0) {
        const char *left_before = rest.left;
        const char *stop = rest.out + (bytes < batch ? bytes : batch);
        for (char *back = skua_out_end_(&rest); rest.out < stop; rest.out += order.size) {
            if (order.indirect && bytes >= 2 * batch)
                skua_prefetch_batch_(&rest);
            back -= order.size;
            skua_take_least_(order, &rest, rest.out);
            skua_take_greatest_(order, &rest, back);
        }
        if (rest.left == left_before || rest.left - left_before == batch)
            skua_take_streaks_(order, &rest);
    }
    if (bytes < 0)
        rest = *whole;
    bytes = rest.left_end - rest.left;
    __builtin_memcpy(rest.out, rest.left, (size_t)bytes);
    __builtin_memcpy(rest.out + bytes, rest.right, (size_t)(rest.right_end - rest.right));
}

SKUA_INLINE_ void skua_merge_runs_(skua_order_ order, const skua_merge_ *whole)
{
    skua_merge_ parts[3] = {*whole, *whole, *whole};
    size_t count = 1;
    if (order.inlined && skua_shorter_run_(whole) >= (ptrdiff_t)(SKUA_LONG_RUN_ * order.size)) {
        size_t length = (size_t)(skua_out_end_(whole) - whole->out) / order.size;
        if (length % 2 != 0) /* the two must be equally long */
            parts[++count] = skua_split_merge_(order, &parts[0], length - 1);
        parts[1] = skua_split_merge_(order, &parts[0], length / 2);
        count++;
        skua_merge_abreast_(order, &parts[0], &parts[1]);
    }
    for (size_t i = 0; i < count; i++)
        skua_merge_alone_(order, &parts[i]);
}

/* The last element of twins needs no comparison. */
SKUA_INLINE_ void skua_end_twins_(skua_order_ order, const skua_merge_ *rest, const char *from,
                                  char *to, size_t bytes)
{
    if (skua_shorter_run_(rest) == 0)
        skua_copy_(to + bytes,
                   skua_pick_(skua_mask_(rest->left < rest->left_end), rest->right, rest->left),
                   order.size);
    else
        __builtin_memcpy(to, from, 2 * bytes);
}

/* Merge two neighbouring runs of `bytes` each, and if `twice`, the next two beside them. */
SKUA_INLINE_ void skua_merge_twins_(skua_order_ order, char *from, char *to, size_t bytes,
                                    bool twice)
{
    const size_t next = twice ? 2 * bytes : 0;
    char *middle = from + bytes;
    skua_merge_ a = {from, middle, middle, middle + bytes, to};
    skua_merge_ b = {from + next, middle + next, middle + next, middle + bytes + next, to};
    char *front = to;
    for (char *back = to + 2 * bytes - order.size;; back -= order.size) {
        skua_take_least_(order, &a, front);
        if (twice)
            skua_take_least_(order, &b, front + next);
        front += order.size;
        if (front == back)
            break;
        skua_take_greatest_(order, &a, back);
        if (twice)
            skua_take_greatest_(order, &b, back + next);
    }
    skua_end_twins_(order, &a, from, to, bytes);
    if (twice)
        skua_end_twins_(order, &b, from + next, to + next, bytes);
}

SKUA_INLINE_ bool skua_is_run_(skua_order_ order, const char *items, size_t count, bool descends)
{
    for (; count > 1; count--, items += order.size)
        if (skua_goes_behind_(order, items, items + order.size) != descends)
            return false;
    return true;
}

SKUA_INLINE_ void skua_sort_pairs_(skua_order_ order, const char *from, char *to, size_t count)
{
    for (; count >= 2; count -= 2, from += 2 * order.size, to += 2 * order.size) {
        size_t first =
            (size_t)skua_mask_(skua_goes_behind_(order, from, from + order.size)) & order.size;
        skua_copy_(to, from + first, order.size);
        skua_copy_(to + order.size, from + (order.size - first), order.size);
    }
    if (count > 0)
        skua_copy_(to, from, order.size);
}

SKUA_INLINE_ void skua_sort_leaf_(skua_order_ order, const skua_order_ *shared,
                                  void (*merge)(const skua_order_ *, const skua_merge_ *),
                                  char *items, char *spare, size_t count, bool into_spare)
{
    const size_t bytes = count * order.size;
    char *from = spare;
    char *to = items;
    skua_sort_pairs_(order, items, spare, count);
    for (size_t width = 2 * order.size; width < bytes; width *= 2) {
        char *merged = to;
        size_t at = 0;
        for (; order.inlined && at + 4 * width <= bytes; at += 4 * width)
            skua_merge_twins_(order, from + at, to + at, width, true);
        for (; at + 2 * width <= bytes && (order.inlined || width < SKUA_SHORT_RUN_ * order.size);
             at += 2 * width)
            skua_merge_twins_(order, from + at, to + at, width, false);
        for (; at < bytes; at += 2 * width) {
            char *middle = from + (at + width < bytes ? at + width : bytes);
            char *end = from + (at + 2 * width < bytes ? at + 2 * width : bytes);
            skua_merge_ runs = {from + at, middle, middle, end, to + at};
            merge(shared, &runs);
        }
        to = from;
        from = merged;
    }
    if ((from == spare) != into_spare)
        __builtin_memcpy(to, from, bytes);
}

/* Define name##_kernels_(), given a function name##_order_() that returns its argument's order with
 * constants in place of what is known. They are all static functions, so a class can hold them. */
#define SKUA_DEFINE_KERNELS_(name)                                                             \
    static inline bool name##_is_run_(const skua_order_ *skua_given_, const char *skua_items_, \
                                      size_t skua_count_, bool skua_descends_)                 \
    {                                                                                          \
        skua_order_ skua_fixed_ = name##_order_(skua_given_);                                  \
        return skua_descends_ ? skua_is_run_(skua_fixed_, skua_items_, skua_count_, true)      \
                              : skua_is_run_(skua_fixed_, skua_items_, skua_count_, false);    \
    }                                                                                          \
    static inline void name##_merge_(const skua_order_ *skua_given_,                           \
                                     const skua_merge_ *skua_runs_)                            \
    {                                                                                          \
        skua_merge_runs_(name##_order_(skua_given_), skua_runs_);                              \
    }                                                                                          \
    static inline void name##_leaf_(const skua_order_ *skua_given_, char *skua_items_,         \
                                    char *skua_spare_, size_t skua_count_, bool skua_into_)    \
    {                                                                                          \
        skua_sort_leaf_(name##_order_(skua_given_), skua_given_, name##_merge_, skua_items_,   \
                        skua_spare_, skua_count_, skua_into_);                                 \
    }                                                                                          \
    static inline skua_kernels_ name##_kernels_(void)                                          \
    {                                                                                          \
        skua_kernels_ skua_table_ = {name##_is_run_, name##_leaf_, name##_merge_};             \
        return skua_table_;                                                                    \
    }

SKUA_END_

#endif
