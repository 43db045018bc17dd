/* sorting.c: sorting 32-bit integers through a comparison function. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/keys.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Short inputs take turns, or the branch predictor would learn them by heart. */
    FRESH_KEYS = 1000000,
    QUICK_MAX_KEYS = 10007,
    FEW_KEYS = 16
};

struct problem {
    uint32_t (*key)(uint32_t index);
    size_t count;
};

struct sorting {
    const struct contestant *contestant;
    size_t count;
    size_t input_count;
    uint32_t *inputs;
    const uint32_t *last_input;
    size_t turn;
    uint32_t *keys;
};

static uint32_t sorted_key(uint32_t index)
{
    return index;
}

static uint32_t reversed_key(uint32_t index)
{
    return ~index;
}

static uint32_t few_key(uint32_t index)
{
    return random_key(index) % FEW_KEYS;
}

static int compare_keys(const void *a, const void *b, void *arg)
{
    (void)arg;
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void sort_once(void *arg)
{
    struct sorting *sorting = arg;
    sorting->last_input = sorting->inputs + sorting->turn++ % sorting->input_count * sorting->count;
    memcpy(sorting->keys, sorting->last_input, sorting->count * sizeof *sorting->keys);
    sorting->contestant->sort(sorting->keys, sorting->count, sizeof *sorting->keys, compare_keys,
                              NULL);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct problem *problem = params;
    size_t count =
        trial->quick && problem->count > QUICK_MAX_KEYS ? QUICK_MAX_KEYS : problem->count;
    struct sorting sorting = {.contestant = contestant, .count = count, .input_count = 1};
    if (!trial->quick && count < FRESH_KEYS)
        sorting.input_count = FRESH_KEYS / count;
    sorting.last_input = sorting.inputs = allocate(sorting.input_count * count, sizeof(uint32_t));
    sorting.keys = allocate(count, sizeof(uint32_t));
    for (uint32_t i = 0; i < sorting.input_count * count; i++)
        sorting.inputs[i] = problem->key(i);

    struct sample sample = time_steps(trial, sort_once, &sorting, MICROSECOND);
    check_sorted(sorting.keys, sorting.last_input, count);
    free(sorting.inputs);
    free(sorting.keys);
    return sample;
}

static bool sorts(const struct contestant *contestant)
{
    return contestant->sort != NULL;
}

static const struct method sort_time = {.unit = "us", .suits = sorts, .measure = measure};

/* clang-format off */
#define SORT(input, what, power) \
    {"sort-" #input "-1e" #power, FAMILY_ALGORITHM, "sorting 10^" #power " integers, " what, \
     &sort_time, &(const struct problem){input##_key, (size_t)1e##power}}
/* clang-format on */
#define SORTS(input, what)                                                                  \
    SORT(input, what, 3), SORT(input, what, 4), SORT(input, what, 5), SORT(input, what, 6), \
        SORT(input, what, 7)

const struct workload sort_workloads[] = {
    SORTS(random, "random"),
    SORTS(sorted, "already sorted"),
    SORTS(reversed, "in reverse order"),
    SORTS(few, "of 16 distinct values"),
    {0},
};
