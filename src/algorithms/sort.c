#include "algorithms/sort.h"

#include "algorithms/moves.h"
#include "algorithms/permute.h"
#include "os/memory.h"

/* Larger elements are sorted through pointers, and then moved once. */
#define LARGEST_DIRECT 96

/* The scratch memory that one thread may hold: this much, or this share of the
 * array if that is more. Longer runs are first cut into merges of that length, which moves each
 * element a bounded number of times more. */
#define SPARE_BYTES ((size_t)512 << 10)
#define SPARE_SHARE 128

#define DEFINE_KERNELS(name, size, indirect)                                     \
    SKUA_INLINE_ skua_order_ name##_order_(const skua_order_ *given)             \
    {                                                                            \
        return (skua_order_){size, given->compare, given->arg, indirect, false}; \
    }                                                                            \
    SKUA_DEFINE_KERNELS_(name)

DEFINE_KERNELS(size4, 4, false)
DEFINE_KERNELS(size8, 8, false)
DEFINE_KERNELS(size12, 12, false)
DEFINE_KERNELS(size16, 16, false)
DEFINE_KERNELS(size24, 24, false)
DEFINE_KERNELS(size32, 32, false)
DEFINE_KERNELS(any_size, given->size, false)
DEFINE_KERNELS(pointers, sizeof(char *), true)

static skua_kernels_ kernels_for(skua_order_ by)
{
    if (by.indirect)
        return pointers_kernels_();
    switch (by.size) {
    case 4:
        return size4_kernels_();
    case 8:
        return size8_kernels_();
    case 12:
        return size12_kernels_();
    case 16:
        return size16_kernels_();
    case 24:
        return size24_kernels_();
    case 32:
        return size32_kernels_();
    default:
        return any_size_kernels_();
    }
}

struct order order_for(skua_order_ by, size_t count)
{
    size_t share = count * by.size / SPARE_SHARE;
    return (struct order){by, kernels_for(by), share > SPARE_BYTES ? share : SPARE_BYTES};
}

struct sorting {
    const struct order *order;
    char *items;
    size_t count;
    char **pointers;
};

static void point_at_elements(size_t begin, size_t end, void *arg)
{
    const struct sorting *sorting = arg;
    for (size_t i = begin; i < end; i++)
        sorting->pointers[i] = sorting->items + i * sorting->order->by.size;
}

/* False, having done nothing, if there is no memory. */
static bool sort_through_pointers(const struct order *order, char *items, size_t count)
{
    struct scratch scratch;
    if (!scratch_take(&scratch, count * sizeof(char *)))
        return false;
    struct sorting sorting = {order, items, count, (void *)scratch.bytes};
    for_pieces(0, count, per_piece(sizeof(char *)), point_at_elements, &sorting);

    skua_order_ by = {sizeof(char *), order->by.compare, order->by.arg, .indirect = true};
    struct order of_pointers = {by, kernels_for(by), order->most_spare};
    merge_sort(&of_pointers, scratch.bytes, count);
    permute(items, count, order->by.size, sorting.pointers);
    free(scratch.block);
    return true;
}

void sort_elements(const struct order *order, char *items, size_t count)
{
    if (sort_if_run(order, items, count))
        return;
    if (order->by.size <= LARGEST_DIRECT || !sort_through_pointers(order, items, count))
        merge_sort(order, items, count);
}

static void sort_in_pool(void *arg)
{
    const struct sorting *sorting = arg;
    sort_elements(sorting->order, sorting->items, sorting->count);
}

void sort_run(struct sched *sched, char *items, size_t count, const skua_order_ *by,
              const skua_kernels_ *kernels)
{
    struct order order = order_for(*by, count);
    if (kernels)
        order.kernels = *kernels;
    if (count > 1 && by->size > 0)
        visit_run(sched, sort_in_pool, &(struct sorting){&order, items, count, NULL});
}
