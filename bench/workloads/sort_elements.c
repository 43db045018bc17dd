/* sort_elements.c: sorting numbers and records: by key, with an inlined comparison, and through a
 * function. Only the sort is timed. */
#include "harness/support.h"
#include "harness/workload.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Short inputs come in a row, or the branch predictor would learn them by heart. */
    LEAST_IN_A_ROW = 100000,
    QUICK_MAX_COUNT = 1009,
    FEW_KEYS = 16
};

#define MEASURE_NS (100 * MILLISECOND)

struct problem {
    uint64_t (*bits)(uint64_t index, unsigned width);
    size_t count;
    size_t size;
    enum key_type key;
};

static uint64_t mixed(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 29;
}

static uint64_t random_bits(uint64_t index, unsigned width)
{
    return mixed(index) >> (64 - width);
}

static uint64_t sorted_bits(uint64_t index, unsigned width)
{
    (void)width;
    return index;
}

static uint64_t reversed_bits(uint64_t index, unsigned width)
{
    (void)width;
    return UINT32_MAX - index;
}

static uint64_t few_bits(uint64_t index, unsigned width)
{
    return random_bits(mixed(index) % FEW_KEYS, width);
}

/* Every magnitude is as likely as any other. */
static uint64_t skewed_bits(uint64_t index, unsigned width)
{
    return random_bits(index, width) >> mixed(~index) % width;
}

/* In the order of the keys, as no double is negative. */
static uint64_t key_bits(const void *element, enum key_type key)
{
    return key == KEY_U32 ? *(const uint32_t *)element : *(const uint64_t *)element;
}

static uint64_t fingerprint(const char *element, const struct elements *all)
{
    return mixed(key_bits(element, all->key) ^
                 (all->size > 8 ? mixed(key_bits(element + all->size - 8, KEY_U64)) : 0));
}

/* Returns the sum of the fingerprints. */
static uint64_t fill(const struct problem *problem, const struct elements *all)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < all->count; i++) {
        char *element = (char *)all->base + i * all->size;
        uint64_t bits = problem->bits(i, all->key == KEY_U32 ? 32 : 64);
        if (all->key == KEY_U32)
            memcpy(element, &(uint32_t){(uint32_t)bits}, 4);
        else if (all->key == KEY_F64)
            memcpy(element, &(double){(double)(bits >> 1) + (double)(bits & 1) / 2}, 8);
        else
            memcpy(element, &bits, 8);
        if (all->size > 8)
            memcpy(element + all->size - 8, &(uint64_t){i}, 8);
        sum += fingerprint(element, all);
    }
    return sum;
}

static void check(const struct elements *all, size_t each, uint64_t sum)
{
    for (size_t i = 0; i < all->count; i++) {
        const char *element = (const char *)all->base + i * all->size;
        if (i % each != 0 && key_bits(element - all->size, all->key) > key_bits(element, all->key))
            fail("element %zu is out of order", i);
        sum -= fingerprint(element, all);
    }
    if (sum != 0)
        fail("the sorted elements are not those of the input");
}

/* The first turn warms up, and later ones are timed until the time is over. */
static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const struct problem *problem,
                             void (*sort)(const struct contestant *, struct elements))
{
    size_t count =
        trial->quick && problem->count > QUICK_MAX_COUNT ? QUICK_MAX_COUNT : problem->count;
    size_t inputs = trial->quick ? 1 : (LEAST_IN_A_ROW + count - 1) / count;
    struct elements all = {allocate(inputs * count, problem->size), inputs * count, problem->size,
                           problem->key};
    struct sample total = {0};
    size_t turns = 0;
    uint64_t sum = 0;
    for (int64_t end = 0; turns < 2 || now_ns() < end; turns++) {
        sum = fill(problem, &all);
        struct stopwatch started = stopwatch_start();
        for (size_t i = 0; i < inputs; i++)
            sort(contestant, (struct elements){(char *)all.base + i * count * all.size, count,
                                               all.size, all.key});
        struct sample turn = stopwatch_stop(started);
        if (turns == 0)
            end = trial->quick ? 0 : now_ns() + MEASURE_NS;
        else
            total = (struct sample){0, total.wall_ns + turn.wall_ns, total.cpu_ns + turn.cpu_ns};
    }
    check(&all, count, sum);
    free(all.base);
    total.value = (double)total.wall_ns / (double)((turns - 1) * inputs) / (double)MICROSECOND;
    return total;
}

static int compare_keys(const void *a, const void *b, void *arg)
{
    (void)arg;
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

#define METHOD(name, field, ...)                                                       \
    static bool has_##name(const struct contestant *contestant)                        \
    {                                                                                  \
        return contestant->field != NULL;                                              \
    }                                                                                  \
    static void call_##name(const struct contestant *contestant, struct elements all)  \
    {                                                                                  \
        contestant->field(__VA_ARGS__);                                                \
    }                                                                                  \
    static struct sample measure_##name(const struct contestant *contestant,           \
                                        const struct trial *trial, const void *params) \
    {                                                                                  \
        return measure(contestant, trial, params, call_##name);                        \
    }                                                                                  \
    static const struct method name = {.unit = "us", .suits = has_##name, .measure = measure_##name}

METHOD(numbers, sort_numbers, all);
METHOD(records, sort_records, all);
METHOD(inlined, sort_inlined, all);
METHOD(compared, sort, all.base, all.count, all.size, compare_keys, NULL);

/* clang-format off */
#define ROW(name, method, size, key, what, input, power) \
    {name "-" #input "-1e" #power, FAMILY_SORT, "sorting 10^" #power " " what ", " #input, \
     &(method), &(const struct problem){input##_bits, (size_t)1e##power, size, key}}
#define INPUTS(power, ...) \
    ROW(__VA_ARGS__, random, power), ROW(__VA_ARGS__, sorted, power), \
    ROW(__VA_ARGS__, reversed, power), ROW(__VA_ARGS__, few, power), ROW(__VA_ARGS__, skewed, power)
#define UP_TO_1E7(...) \
    INPUTS(3, __VA_ARGS__), INPUTS(4, __VA_ARGS__), INPUTS(5, __VA_ARGS__), \
    INPUTS(6, __VA_ARGS__), INPUTS(7, __VA_ARGS__)
#define UP_TO_1E8(...) UP_TO_1E7(__VA_ARGS__), INPUTS(8, __VA_ARGS__)
#define COMPARED(size) \
    INPUTS(4, "compared-" #size "b", compared, size, KEY_U64, "elements of " #size " bytes through a function"), \
    INPUTS(6, "compared-" #size "b", compared, size, KEY_U64, "elements of " #size " bytes through a function")

const struct workload sort_element_workloads[] = {
    UP_TO_1E8("keyed-u32", numbers, 4, KEY_U32, "32-bit integers by key"),
    UP_TO_1E8("keyed-u64", numbers, 8, KEY_U64, "64-bit integers by key"),
    UP_TO_1E8("keyed-f64", numbers, 8, KEY_F64, "doubles by key"),
    UP_TO_1E8("keyed-16b", records, 16, KEY_U64, "records of 16 bytes by key"),
    UP_TO_1E7("keyed-72b", records, 72, KEY_U64, "records of 72 bytes by key"),
    INPUTS(7, "inlined-u32", inlined, 4, KEY_U32, "32-bit integers by an inlined comparison"),
    INPUTS(7, "inlined-u64", inlined, 8, KEY_U64, "64-bit integers by an inlined comparison"),
    INPUTS(7, "inlined-16b", inlined, 16, KEY_U64, "records of 16 bytes by an inlined comparison"),
    COMPARED(8), COMPARED(16), COMPARED(64), COMPARED(72), COMPARED(128), COMPARED(512),
    {0},
};
/* clang-format on */
