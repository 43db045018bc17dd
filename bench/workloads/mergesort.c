/* mergesort.c: a merge sort of random 32-bit integers, whose merges fork too. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"
#include "workloads/keys.h"

#include <stdlib.h>

enum {
    KEYS = 1000000,
    QUICK_KEYS = 10007,
    LEAF_KEYS = 2048
};

struct merge {
    const struct contestant *contestant;
    struct run x;
    struct run y;
    uint32_t *out;
};

struct sort {
    const struct contestant *contestant;
    struct run input;
    uint32_t *out;
    uint32_t *spare;
};

static size_t count_below(struct run run, uint32_t key)
{
    size_t low = 0;
    for (size_t high = run.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (run.keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Cut both runs at the median of the longer. */
static void merge(void *arg)
{
    const struct merge *all = arg;
    if (all->x.count + all->y.count <= LEAF_KEYS) {
        merge_runs(all->x, all->y, all->out);
        return;
    }
    struct run longer = all->x.count >= all->y.count ? all->x : all->y;
    struct run shorter = all->x.count >= all->y.count ? all->y : all->x;
    size_t half = longer.count / 2;
    size_t below = count_below(shorter, longer.keys[half]);
    struct merge low = {all->contestant, head(longer, half), head(shorter, below), all->out};
    struct merge high = {all->contestant, tail(longer, half), tail(shorter, below),
                         all->out + half + below};
    all->contestant->join(merge, &low, merge, &high);
}

/* The halves are sorted into `spare`, with `out` as their spare, so nothing is ever copied back. */
static void sort(void *arg)
{
    const struct sort *all = arg;
    if (all->input.count <= LEAF_KEYS) {
        sort_run(all->input, all->out, all->spare);
        return;
    }
    size_t half = all->input.count / 2;
    struct sort low = {all->contestant, head(all->input, half), all->spare, all->out};
    struct sort high = {all->contestant, tail(all->input, half), all->spare + half,
                        all->out + half};
    all->contestant->join(sort, &low, sort, &high);
    struct run halves = {all->spare, all->input.count};
    merge(&(struct merge){all->contestant, head(halves, half), tail(halves, half), all->out});
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)params;
    size_t count = trial->quick ? QUICK_KEYS : KEYS;
    uint32_t *keys = allocate(3 * count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = random_key(i);
    struct sort all = {contestant, {keys, count}, keys + count, keys + 2 * count};

    struct sample sample = time_forks(contestant, trial, sort, &all, MILLISECOND);
    check_sorted(all.out, keys, count);
    free(keys);
    return sample;
}

static const struct method sort_time = {.unit = "ms", .suits = joins, .measure = measure};

const struct workload mergesort_workloads[] = {
    {"mergesort", FAMILY_COARSE_FORK, "a merge sort of 10^6 integers, with parallel merges",
     &sort_time, NULL},
    {0},
};
