#include "algorithms/sort_by_key.h"

#include "algorithms/sort.h"

static int compare_keys(const void *a, const void *b, void *arg)
{
    const struct sort_key *key = arg;
    return word_of(*key, a) > word_of(*key, b);
}

void sort_by_key_run(struct sched *sched, char *items, size_t count, size_t size,
                     const struct sort_key *key)
{
    struct sort_key copy = *key;
    skua_order_ by = {.size = size, .compare = compare_keys, .arg = &copy};
    sort_run(sched, items, count, &by, NULL);
}
