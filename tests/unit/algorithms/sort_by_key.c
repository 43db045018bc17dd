/* skua_sort_by_key() against qsort_r(), with a comparison that is written from the documentation.
 */
#include "algorithm_rig.h"
#include "algorithms/quicksort.h"
#include "support/check.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY_TYPES (SKUA_KEY_F64 + 1)

enum shape {
    RANDOM,
    ASCENDING,
    DESCENDING,
    DESCENDING_WITH_TIES,
    NEARLY_SORTED,
    FEW_VALUES,
    ONE_VALUE_MOSTLY,
    NARROW_WITH_OUTLIERS,
    ANY_MAGNITUDE,
    CLUSTERS,
    EDGES,
    SHAPES
};

/* The bytes beside the key are random, which tells equal elements apart. */
struct array {
    char *block;
    char *items;
    size_t count;
    size_t size;
    size_t offset;
    skua_key_type type;
};

static size_t width_of(skua_key_type type)
{
    return type == SKUA_KEY_U32 || type == SKUA_KEY_I32 || type == SKUA_KEY_F32 ? 4 : 8;
}

static uint64_t scrambled(uint64_t value)
{
    return (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Zeros, infinities, the ends of the NaNs and of the integers, and their neighbours. */
static uint64_t edge(struct rng *rng, size_t width)
{
    uint64_t infinity = width == 4 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
    return (rng_below(rng, 2) * infinity + rng_below(rng, 5) - 2) ^ (uint64_t)rng_below(rng, 2)
                                                                        << (8 * width - 1);
}

static uint64_t bits_at(struct rng *rng, enum shape shape, size_t i, size_t period, size_t width)
{
    uint64_t noise = rng_next(rng);
    switch (shape) {
    case ASCENDING:
        return i / 2;
    case DESCENDING:
        return INT32_MAX / 2 - i;
    case DESCENDING_WITH_TIES:
        return INT32_MAX / 2 - i + i / period;
    case NEARLY_SORTED:
        return i % period == period - 1 ? noise % (i + 1) : i;
    case FEW_VALUES:
        return period % 2 ? noise % period : scrambled(noise % (period % 20 + 1));
    case ONE_VALUE_MOSTLY:
        return rng_below(rng, period + 1) ? scrambled(period) : noise;
    case NARROW_WITH_OUTLIERS:
        return rng_below(rng, 4 * period) ? scrambled(period) + noise % (period * period) : noise;
    case ANY_MAGNITUDE:
        return noise >> (64 - 8 * width + rng_below(rng, 8 * width));
    case CLUSTERS:
        return scrambled(rng_below(rng, period)) + noise % 1000;
    case EDGES:
        return edge(rng, width);
    default:
        return noise;
    }
}

static struct array make_array(struct rng *rng, size_t count, size_t padding, enum shape shape)
{
    struct array array = {.count = count, .type = (skua_key_type)rng_below(rng, KEY_TYPES)};
    size_t width = width_of(array.type);
    array.size = width + padding;
    array.offset = rng_below(rng, padding + 1);
    /* No slack at the end, so that AddressSanitizer sees any overrun. */
    size_t misalignment = any_option(rng, 3);
    array.block = malloc(misalignment + count * array.size + (count == 0));
    CHECK(array.block);
    array.items = array.block + misalignment;

    size_t period = any_magnitude(rng, 13) + 1;
    for (size_t i = 0; i < count; i++) {
        char *item = array.items + i * array.size;
        uint64_t noise = rng_next(rng);
        for (size_t byte = 0; padding > 0 && byte < array.size; byte++)
            item[byte] = (char)((noise >> byte % 8 * 8) + byte / 8);
        uint64_t wide = bits_at(rng, shape, i, period, width);
        uint32_t narrow = (uint32_t)wide;
        memcpy(item + array.offset, width == 4 ? (void *)&narrow : (void *)&wide, width);
    }
    return array;
}

union key {
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double x, double y, bool x_is_negative, bool y_is_negative, int by_bits)
{
    if (isnan(x) && isnan(y))
        return x_is_negative && y_is_negative ? -by_bits : by_bits;
    if (isnan(x) || isnan(y))
        return isnan(x) ? 1 : -1;
    return x == y ? y_is_negative - x_is_negative : ORDER(x, y);
}

static int compare_keys(union key x, union key y, skua_key_type type)
{
    switch (type) {
    case SKUA_KEY_U32:
        return ORDER(x.u32, y.u32);
    case SKUA_KEY_I32:
        return ORDER(x.i32, y.i32);
    case SKUA_KEY_U64:
        return ORDER(x.u64, y.u64);
    case SKUA_KEY_I64:
        return ORDER(x.i64, y.i64);
    case SKUA_KEY_F32:
        return compare_reals(x.f32, y.f32, x.i32 < 0, y.i32 < 0, ORDER(x.u32, y.u32));
    default:
        return compare_reals(x.f64, y.f64, x.i64 < 0, y.i64 < 0, ORDER(x.u64, y.u64));
    }
}

struct ranked {
    union key key;
    size_t place;
};

static int by_key_then_place(const void *a, const void *b, void *type)
{
    const struct ranked *x = a;
    const struct ranked *y = b;
    int order = compare_keys(x->key, y->key, *(skua_key_type *)type);
    return order != 0 ? order : ORDER(x->place, y->place);
}

static char *sorted_copy(struct array array)
{
    struct ranked *ranks = zeroed(array.count, sizeof *ranks);
    for (size_t i = 0; i < array.count; i++) {
        memcpy(&ranks[i].key, array.items + i * array.size + array.offset, width_of(array.type));
        ranks[i].place = i;
    }
    qsort_r(ranks, array.count, sizeof *ranks, by_key_then_place, &array.type);
    char *copy = zeroed(array.count, array.size);
    for (size_t i = 0; i < array.count; i++)
        memcpy(copy + i * array.size, array.items + ranks[i].place * array.size, array.size);
    free(ranks);
    return copy;
}

/* Frees the array. */
static void check_sorts(skua_pool *pool, struct rng *rng, struct array array)
{
    char *expected = sorted_copy(array);
    int vectors_in_use = limit_vectors_at_random(rng);
    take_largest_request();
    if (rng_below(rng, 8) == 0)
        limit_allocations(any_option(rng, 18));
    else if (rng_below(rng, 4) == 0)
        refuse_allocations_at_random(any_magnitude(rng, 5) + 1);
    skua_status status =
        skua_sort_by_key(pool, array.items, array.count, array.size, array.offset, array.type);
    refuse_allocations_at_random(0);
    limit_allocations(SIZE_MAX);

    size_t bytes = array.count * array.size;
    if (status != SKUA_OK || memcmp(array.items, expected, bytes) != 0)
        FAIL("%zu elements of %zu bytes, with a key of type %d at %zu, are not in stable order "
             "under vectors %d",
             array.count, array.size, (int)array.type, array.offset, vectors_in_use);
    CHECK(take_largest_request() <= bytes + (256 << 10));
    free(expected);
    free(array.block);
}

static size_t any_padding(struct rng *rng)
{
    static const size_t usual[] = {0, 0, 0, 4, 8, 12, 16, 24, 64};
    return rng_below(rng, 4) ? usual[rng_below(rng, sizeof usual / sizeof *usual)]
                             : any_magnitude(rng, 8);
}

static void sort_any_array(skua_pool *pool, struct rng *rng)
{
    enum shape shape = (enum shape)rng_below(rng, SHAPES);
    check_sorts(pool, rng, make_array(rng, any_magnitude(rng, 14), any_padding(rng), shape));
}

Test(sort_by_key, is_stable_for_any_type_layout_shape_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(300, 10000), sort_any_array);
    cr_assert_gt(refused_allocations(), 0);
}

Test(sort_by_key, is_stable_for_arrays_that_are_shared_out)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = pool_of(3);
    for (size_t round = 0; round < test_size((size_t)2 * SHAPES, 1000); round++) {
        size_t padding = round % 2 ? any_padding(&rng) % 70 + 1 : 0;
        size_t count = 40000 + any_magnitude(&rng, (unsigned)test_size(17, 21));
        check_sorts(pool, &rng, make_array(&rng, count, padding, (enum shape)(round % SHAPES)));
    }
    pool_end(pool);
}

static size_t words_partitioned;

/* A true partition, which leaves the least of the upper words where the next sample is taken. */
static size_t partition_with_malice(char *bytes, size_t count, uint64_t pivot)
{
    uint64_t *words = (void *)bytes;
    words_partitioned += count;
    quicksort_words(word_kernels_for(sizeof *words), bytes, count);
    size_t lows = 0;
    while (lows < count && words[lows] <= pivot)
        lows++;
    for (size_t i = 8, step = (count - lows) / 9; i > 0 && step > 8; i--) {
        uint64_t held = words[lows + i];
        words[lows + i] = words[lows + i * step];
        words[lows + i * step] = held;
    }
    return lows;
}

Test(sort_by_key, stays_near_n_log_n_when_every_sample_misleads)
{
    enum {
        LOG = 12,
        COUNT = 1 << LOG
    };
    static uint64_t words[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        words[i] = i * 1001 % COUNT;
    struct word_kernels kernels = *word_kernels_for(sizeof *words);
    kernels.partition = partition_with_malice;
    partition_with_malice((char *)words, COUNT, 0);
    quicksort_words(&kernels, (char *)(words + 1), COUNT - 1);
    for (size_t i = 0; i < COUNT; i++)
        CHECK(words[i] == i);
    cr_assert_gt(words_partitioned, (size_t)2 * LOG * COUNT, "the samples were not misled");
    cr_assert_lt(words_partitioned, (size_t)4 * LOG * COUNT);
}

Test(sort_by_key, puts_negative_zero_first_and_nans_last_and_raises_nothing)
{
    const double sorted[] = {-INFINITY,          -1,  -0.0, 0.0, 5e-324, INFINITY,
                             __builtin_nans(""), NAN, -NAN};
    enum {
        COUNT = sizeof sorted / sizeof *sorted
    };
    double values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        memcpy(&values[i], &sorted[(i * 4 + 3) % COUNT], sizeof *values);
    cr_assert_eq(feclearexcept(FE_ALL_EXCEPT), 0);
    cr_assert_eq(skua_sort_by_key(NULL, values, COUNT, sizeof *values, 0, SKUA_KEY_F64), SKUA_OK);
    cr_assert_eq(fetestexcept(FE_INVALID), 0);
    cr_assert_arr_eq(values, sorted, sizeof sorted);
}

Test(sort_by_key, refuses_what_makes_no_sense_and_changes_nothing)
{
    uint64_t items[] = {2, 1};
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 8, 0, (skua_key_type)KEY_TYPES), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 8, 0, (skua_key_type)-1), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 8, 1, SKUA_KEY_U64), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 8, SIZE_MAX - 1, SKUA_KEY_U32), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 4, 0, SKUA_KEY_F64), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, 2, 0, 0, SKUA_KEY_U32), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, items, SIZE_MAX / 8, 8, 0, SKUA_KEY_U64), SKUA_INVALID);
    cr_assert_eq(skua_sort_by_key(NULL, NULL, 1, 8, 0, SKUA_KEY_U64), SKUA_INVALID);
    cr_assert(items[0] == 2 && items[1] == 1);
    cr_assert_eq(skua_sort_by_key(NULL, NULL, 0, 8, 0, SKUA_KEY_U64), SKUA_OK);
}
