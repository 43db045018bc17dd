/* skua_sort() and SKUA_SORT() against qsort_r(). */
#include "algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum shape {
    RANDOM,
    ASCENDING,
    DESCENDING,
    DESCENDING_WITH_TIES,
    FEW_DISTINCT,
    SAWTOOTH,
    ORGAN_PIPE,
    NEARLY_SORTED,
    SHAPES
};

/* The scratch memory that sort.h allows a thread for an array of up to 64 MiB, */
#define SCRATCH_BYTES ((size_t)512 << 10)
/* and what it takes to align that. */
#define ALIGNMENT 64

/* More elements than this, or pointers to them, do not fit in the scratch memory. */
#define LARGE (SCRATCH_BYTES / sizeof(char *))

/* An element starts with its key. The other bytes are random, which tells equal elements apart. */
struct array {
    char *items;
    size_t count;
    size_t size;
};

static size_t key_size(const struct array *array)
{
    return array->size < 8 ? (array->size + 1) / 2 : sizeof(uint32_t);
}

static size_t key_at(struct rng *rng, enum shape shape, size_t i, size_t count, size_t period)
{
    switch (shape) {
    case ASCENDING:
        return i;
    case DESCENDING:
        return count - i;
    case DESCENDING_WITH_TIES:
        return count - i + i / period;
    case FEW_DISTINCT:
        return rng_below(rng, period % 20 + 1);
    case SAWTOOTH:
        return i % period;
    case ORGAN_PIPE:
        return i / period % 2 ? period - i % period : i % period;
    case NEARLY_SORTED:
        return i % period == period - 1 ? rng_below(rng, count) : i;
    default:
        return rng_next(rng);
    }
}

static struct array make_array(struct rng *rng, size_t count, size_t size, enum shape shape)
{
    /* No slack, so that AddressSanitizer sees any overrun. */
    struct array array = {malloc(count * size + (count == 0)), count, size};
    CHECK(array.items);
    size_t period = any_magnitude(rng, 12) + 1;
    if (count > LARGE && rng_below(rng, 2))
        period += count / (rng_below(rng, 8) + 2);
    for (size_t i = 0; i < count; i++) {
        uint64_t noise = rng_next(rng);
        for (size_t byte = 0; byte < size; byte++)
            array.items[i * size + byte] = (char)((noise >> byte % 8 * 8) + byte / 8);
        uint32_t key = (uint32_t)key_at(rng, shape, i, count, period);
        memcpy(array.items + i * size, &key, key_size(&array));
    }
    return array;
}

static struct array any_array(struct rng *rng)
{
    static const size_t sizes[] = {4, 8, 12, 16, 24, 32, 64, 65, 96, 97, 4096, 5000};
    size_t size = rng_below(rng, 2) ? sizes[rng_below(rng, sizeof sizes / sizeof *sizes)]
                                    : any_magnitude(rng, 8) + 1;
    size_t count = any_magnitude(rng, size > 1000 ? 7 : size > 32 ? 13 : 16);
    return make_array(rng, count, size, (enum shape)rng_below(rng, SHAPES));
}

static struct array large_array(struct rng *rng, enum shape shape)
{
    static const size_t sizes[] = {4, 8, 12, 16, 21, 24, 32, 64, 65, 136};
    size_t size = sizes[rng_below(rng, sizeof sizes / sizeof *sizes)];
    size_t least = size < 16 ? 2 * SCRATCH_BYTES / size : LARGE;
    return make_array(rng, least + 1 + rng_below(rng, LARGE), size, shape);
}

static int by_key(const void *a, const void *b, void *array)
{
    uint32_t x = 0;
    uint32_t y = 0;
    memcpy(&x, a, key_size(array));
    memcpy(&y, b, key_size(array));
    return (x > y) - (x < y);
}

static int by_bytes(const void *a, const void *b, void *array)
{
    return memcmp(a, b, ((const struct array *)array)->size);
}

struct ranking {
    struct array *array;
    int (*compare)(const void *, const void *, void *);
};

static int by_element_then_place(const void *a, const void *b, void *arg)
{
    const struct ranking *ranking = arg;
    const char *x = *(char *const *)a;
    const char *y = *(char *const *)b;
    int order = ranking->compare(x, y, ranking->array);
    return order != 0 ? order : (x > y) - (x < y);
}

/* qsort_r() need not be stable, so the place breaks ties. */
static char *sorted_copy(struct array *array, int (*compare)(const void *, const void *, void *))
{
    char **places = zeroed(array->count, sizeof *places);
    for (size_t i = 0; i < array->count; i++)
        places[i] = array->items + i * array->size;
    qsort_r(places, array->count, sizeof *places, by_element_then_place,
            &(struct ranking){array, compare});
    char *copy = zeroed(array->count, array->size);
    for (size_t i = 0; i < array->count; i++)
        memcpy(copy + i * array->size, places[i], array->size);
    free(places);
    return copy;
}

static size_t any_memory(struct rng *rng)
{
    return rng_below(rng, 3) ? SIZE_MAX : any_option(rng, 16);
}

struct supply {
    size_t limit;
    size_t refusal_odds;
};

static void sort_on(struct supply supply, skua_pool *pool, struct array *array,
                    int (*compare)(const void *, const void *, void *), void *arg)
{
    take_largest_request();
    limit_allocations(supply.limit);
    refuse_allocations_at_random(supply.refusal_odds);
    skua_sort(pool, array->items, array->count, array->size, compare, arg);
    refuse_allocations_at_random(0);
    limit_allocations(SIZE_MAX);
    size_t pointers = array->size > 96 ? array->count * sizeof(char *) : 0;
    size_t largest = take_largest_request();
    if (largest > SCRATCH_BYTES + ALIGNMENT && largest != pointers + ALIGNMENT)
        FAIL("%zu elements of %zu bytes took a block of %zu", array->count, array->size, largest);
}

/* Frees the array. */
static void check_stable(struct supply supply, skua_pool *pool, struct array array)
{
    char *expected = sorted_copy(&array, by_key);
    sort_on(supply, pool, &array, by_key, &array);
    if (memcmp(array.items, expected, array.count * array.size) != 0)
        FAIL("%zu elements of %zu bytes are not in stable order", array.count, array.size);
    free(expected);
    free(array.items);
}

static void sort_any_array(skua_pool *pool, struct rng *rng)
{
    struct array array = any_array(rng);
    check_stable((struct supply){any_memory(rng), 0}, pool, array);
}

Test(sort, is_stable_for_any_size_shape_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(300, 6000), sort_any_array);
    cr_assert_gt(refused_allocations(), 0);
}

Test(sort, is_stable_for_large_arrays_with_memory_refused_at_random)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = pool_of(3);
    for (size_t round = 0; round < test_size(SHAPES, 400); round++) {
        struct array array = large_array(&rng, (enum shape)(round % SHAPES));
        check_stable((struct supply){SIZE_MAX, any_option(&rng, 2)}, pool, array);
    }
    pool_end(pool);
}

struct liar {
    struct array array;
    uint64_t lies_in_16;
    int favourite; /* the lie, or 0 for a random one */
};

static int inconsistently(const void *a, const void *b, void *arg)
{
    static _Thread_local struct rng rng;
    struct liar *liar = arg;
    int truth = by_bytes(a, b, &liar->array);
    uint64_t dice = rng_next(&rng);
    if (dice % 16 >= liar->lies_in_16)
        return truth;
    return liar->favourite != 0 ? liar->favourite : (int)(dice / 16 % 3) - 1;
}

/* Frees the array. */
static void check_nothing_lost(skua_pool *pool, struct rng *rng, struct array victim)
{
    struct liar liar = {victim, rng_below(rng, 16) + 1, (int)rng_below(rng, 3) - 1};
    struct array *array = &liar.array;
    char *before = sorted_copy(array, by_bytes);
    size_t limit = any_memory(rng);
    sort_on((struct supply){limit, any_option(rng, 2)}, pool, array, inconsistently, &liar);
    char *after = sorted_copy(array, by_bytes);
    if (memcmp(before, after, array->count * array->size) != 0)
        FAIL("some of %zu elements of %zu bytes are lost", array->count, array->size);
    free(before);
    free(after);
    free(array->items);
}

static void sort_with_a_liar(skua_pool *pool, struct rng *rng)
{
    check_nothing_lost(pool, rng, any_array(rng));
}

Test(sort, keeps_every_element_under_an_inconsistent_comparator)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(80, 2000), sort_with_a_liar);
    skua_pool *pool = pool_of(3);
    for (size_t round = test_size(2, 100); round > 0; round--)
        check_nothing_lost(pool, &rng, large_array(&rng, RANDOM));
    pool_end(pool);
}

/* --- The typed sort --- */

/* The comparison is the caller's, so that liars can be tried too. */
typedef int comparator(const void *, const void *, void *);

#define TYPED_SORT(size)                                                                    \
    struct bytes_##size {                                                                   \
        char bytes[size];                                                                   \
    };                                                                                      \
    SKUA_SORT(struct bytes_##size, sort_##size, a, b, (comparator *, compare)(void *, arg)) \
    {                                                                                       \
        return compare(b, a, arg) > 0;                                                      \
    }

TYPED_SORT(8)
TYPED_SORT(21)
TYPED_SORT(200)

static void sort_typed_with_or_without_lies(skua_pool *pool, struct rng *rng)
{
    size_t size = (size_t[]){8, 21, 200}[rng_below(rng, 3)];
    size_t count = any_magnitude(rng, size == 200 ? 12 : 15);
    struct liar liar = {make_array(rng, count, size, (enum shape)rng_below(rng, SHAPES)),
                        any_option(rng, 4), (int)rng_below(rng, 3) - 1};
    struct array *array = &liar.array;
    comparator *compare = liar.lies_in_16 > 0 ? inconsistently : by_key;
    void *arg = liar.lies_in_16 > 0 ? (void *)&liar : array;
    char *expected = sorted_copy(array, compare == by_key ? by_key : by_bytes);

    limit_allocations(any_memory(rng));
    if (size == 8)
        sort_8(pool, (void *)array->items, count, compare, arg);
    else if (size == 21)
        sort_21(pool, (void *)array->items, count, compare, arg);
    else
        sort_200(pool, (void *)array->items, count, compare, arg);
    limit_allocations(SIZE_MAX);

    char *kept = sorted_copy(array, by_bytes);
    if (memcmp(compare == by_key ? array->items : kept, expected, count * size) != 0)
        FAIL("%zu typed elements of %zu bytes are wrong", count, size);
    free(kept);
    free(expected);
    free(array->items);
}

Test(sort, typed_is_stable_and_loses_nothing_to_a_liar)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(100, 3000), sort_typed_with_or_without_lies);
    cr_assert_gt(refused_allocations(), 0);
}

SKUA_SORT(const char *, sort_names, a, b, (void))
{
    return strcmp(*a, *b) < 0;
}

Test(sort, typed_takes_pointers_and_an_empty_array)
{
    const char *names[] = {"tern", "gull", "skua"};
    sort_names(NULL, NULL, 0);
    sort_names(NULL, names, 3);
    cr_assert(names[0][0] == 'g' && names[1][0] == 's' && names[2][0] == 't');
}

/* --- Large elements --- */

/* Each key is its element's place, moved on within blocks, so that the cycles have one length. */
Test(sort, moves_large_elements_round_cycles_of_any_length)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = pool_of(3);
    for (size_t round = test_size(12, 300); round > 0; round--) {
        struct array array = make_array(&rng, 12000 + rng_below(&rng, 999), 200, RANDOM);
        size_t cycle = any_magnitude(&rng, 13) + 1;
        for (size_t i = 0; i < array.count; i++) {
            uint32_t key = (uint32_t)(i / cycle * cycle + (i + 1) % cycle);
            memcpy(array.items + i * array.size, &key, sizeof key);
        }
        check_stable((struct supply){SIZE_MAX, any_option(&rng, 2)}, pool, array);
    }
    pool_end(pool);
}

/* --- Costs --- */

static atomic_size_t comparisons;

static int counting(const void *a, const void *b, void *array)
{
    comparisons++;
    return by_key(a, b, array);
}

static size_t comparisons_for(struct rng *rng, size_t count, enum shape shape, size_t memory)
{
    skua_pool *pool = pool_of(2);
    struct array array = make_array(rng, count, 8, shape);
    comparisons = 0;
    sort_on((struct supply){memory, 0}, pool, &array, counting, &array);
    free(array.items);
    pool_end(pool);
    return comparisons;
}

Test(sort, makes_about_n_log_n_comparisons_with_or_without_memory)
{
    struct rng rng = rng_seeded();
    const size_t log = 16;
    const size_t count = (size_t)1 << log;
    for (enum shape shape = RANDOM; shape < SHAPES; shape++) {
        cr_assert_leq(comparisons_for(&rng, count, shape, SIZE_MAX), count * log * 5 / 4);
        cr_assert_leq(comparisons_for(&rng, count, shape, count), count * log * 5 / 4);
        cr_assert_leq(comparisons_for(&rng, 4 * count, shape, SIZE_MAX), count * (log + 2) * 5);
    }
}

Test(sort, compares_each_element_of_a_run_once)
{
    struct rng rng = rng_seeded();
    for (size_t count = 1; count < 8 * LARGE; count = count < 100 ? count + 1 : count * 3) {
        cr_assert_eq(comparisons_for(&rng, count, ASCENDING, SIZE_MAX), count - 1);
        cr_assert_eq(comparisons_for(&rng, count, DESCENDING, SIZE_MAX), count - 1);
    }
}

/* The one exception gets the array past the first look for a run. */
static int equal_but_once(const void *a, const void *b, void *unused)
{
    (void)a;
    (void)b;
    (void)unused;
    return comparisons++ == 0;
}

/* With less, the moves would not be O(n log n). The array's pages are never touched. */
Test(sort, takes_a_fixed_share_of_a_huge_array_as_scratch_memory)
{
    const size_t share = 2 * SCRATCH_BYTES;
    const size_t bytes = 128 * share;
    char *items = malloc(bytes);
    cr_assert_not_null(items);
    skua_pool *pool = pool_of(2);
    take_largest_request();
    skua_sort(pool, items, bytes / 64, 64, equal_but_once, NULL);
    size_t largest = take_largest_request();
    cr_assert(largest >= share && largest <= share + ALIGNMENT, "took %zu bytes", largest);
    pool_end(pool);
    free(items);
}

Test(sort, calls_nothing_for_nothing)
{
    char byte = 0;
    skua_sort(NULL, NULL, 0, 8, counting, NULL);
    skua_sort(NULL, &byte, 5, 0, counting, NULL);
    cr_assert_eq(comparisons, 0);
}

static int by_aligned_key(const void *a, const void *b, void *array)
{
    CHECK((uintptr_t)a % 64 == 0 && (uintptr_t)b % 64 == 0);
    return by_key(a, b, array);
}

Test(sort, keeps_copies_aligned)
{
    struct rng rng = rng_seeded();
    for (size_t count = 10; count <= 1000; count *= 10) {
        struct array array = make_array(&rng, count, 64, RANDOM);
        char *aligned = aligned_alloc(64, count * 64);
        cr_assert_not_null(aligned);
        skua_sort(NULL, memcpy(aligned, array.items, count * 64), count, 64, by_aligned_key,
                  &array);
        free(aligned);
        free(array.items);
    }
}

enum {
    HALF = 1 << 15
};

/* Evens meet odds only in the last merge, whose two halves then have to meet at the gate. */
static int meeting_in_the_last_merge(const void *a, const void *b, void *gate)
{
    unsigned x = *(const unsigned *)a;
    unsigned y = *(const unsigned *)b;
    if ((x == 0 && y == 1) || (x == 2 * HALF - 2 && y == 2 * HALF - 1))
        gate_meet(gate, 2);
    return (x > y) - (x < y);
}

Test(sort, shares_out_a_single_merge)
{
    static unsigned items[2 * HALF];
    for (unsigned i = 0; i < 2 * HALF; i++)
        items[i] = i % HALF * 2 + i / HALF;
    struct gate gate = GATE_INIT;
    skua_pool *pool = pool_of(2);
    skua_sort(pool, items, 2 * HALF, sizeof *items, meeting_in_the_last_merge, &gate);
    cr_assert_eq(gate_arrivals(&gate), 2);
    pool_end(pool);
}
