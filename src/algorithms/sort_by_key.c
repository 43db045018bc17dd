#include "algorithms/sort_by_key.h"

#include "algorithms/quicksort.h"
#include "algorithms/radix_sort.h"
#include "algorithms/sort.h"
#include "parallel/loop.h"

struct sorting {
    struct sort_key key;
    char *items;
    size_t count;
    size_t size;
    size_t threads;
};

static int compare_keys(const void *a, const void *b, void *arg)
{
    const struct sort_key *key = arg;
    return word_of(*key, a) > word_of(*key, b);
}

static ALWAYS_INLINED bool keys_are_run(struct sort_key key, size_t size, const char *items,
                                        size_t count, bool descends)
{
    uint64_t before = word_of(key, items);
    for (size_t i = 1; i < count; i++) {
        uint64_t word = word_of(key, items + i * size);
        if (descends ? before <= word : before > word)
            return false;
        before = word;
    }
    return true;
}

static bool is_run(const skua_order_ *by, const char *items, size_t count, bool descends)
{
    const struct sort_key *key = by->arg;
    return descends ? FOR_LAYOUT(keys_are_run, *key, by->size, items, count, true)
                    : FOR_LAYOUT(keys_are_run, *key, by->size, items, count, false);
}

static void sort_in_pool(void *arg)
{
    struct sorting *sorting = arg;
    skua_order_ by = {.size = sorting->size, .compare = compare_keys, .arg = &sorting->key};
    struct order order = order_for(by, sorting->count);
    order.kernels.is_run = is_run;
    if (sort_if_run(&order, sorting->items, sorting->count))
        return;
    if (sorting->size == sorting->key.width)
        quicksort_keys(&sorting->key, sorting->items, sorting->count, sorting->threads);
    else
        radix_sort(&sorting->key, &order, sorting->items, sorting->count, sorting->threads);
}

void sort_by_key_run(struct sched *sched, char *items, size_t count, size_t size,
                     const struct sort_key *key)
{
    if (count > 1)
        visit_run(sched, sort_in_pool,
                  &(struct sorting){*key, items, count, size, loop_participants(sched, 0)});
}
