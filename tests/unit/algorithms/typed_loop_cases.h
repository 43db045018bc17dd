/* typed_loop_cases.h: each typed loop against serial code. C and C++; the includer has CHECK(). */
#ifndef UNIT_TYPED_LOOP_CASES_H
#define UNIT_TYPED_LOOP_CASES_H

#include <math.h>
#include <skua.h>
#include <stdlib.h>
#include <string.h>

static inline uint64_t scramble(uint64_t seed, size_t i)
{
    uint64_t x = (seed + i) * UINT64_C(0x9e3779b97f4a7c15);
    return (x ^ x >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}

/* Larger than a task's arguments may be. */
struct offsets {
    int each[100];
};

SKUA_FOR(fill, i, (int *__restrict, out)(const uint64_t, seed)(struct offsets, offsets))
{
    out[i] = (int)(scramble(seed, i) % 2001) + offsets.each[i % 100];
}

SKUA_SUM(size_t, count_items, i, (void))
{
    return 1;
}

SKUA_SUM(int64_t, integer_sum, i, (const int *, x))
{
    return x[i];
}

/* Whole numbers, so every grouping gives the same. */
SKUA_SUM(double, real_sum, i, (const int *, x))
{
    return x[i];
}

SKUA_MIN(int, integer_min, i, (const int *, x))
{
    return x[i];
}

SKUA_MAX(short, integer_max, i, (const int *, x))
{
    return (short)x[i];
}

SKUA_MIN(uint64_t, unsigned_min, i, ())
{
    return i;
}

SKUA_MAX(unsigned char, unsigned_max, i, ())
{
    return (unsigned char)i;
}

SKUA_MIN(float, odd_min, i, (const int *, x))
{
    return x[i] % 2 ? (float)x[i] : NAN;
}

SKUA_MAX(long double, odd_max, i, (const int *, x))
{
    return x[i] % 2 ? (long double)x[i] : (long double)NAN;
}

struct place {
    int value;
    size_t index;
};

/* It does not commute: of equals, the earlier wins. */
static inline struct place lower(struct place earlier, struct place later)
{
    return later.value < earlier.value ? later : earlier;
}

SKUA_REDUCE(struct place, first_lowest, lower, i, (const int *, x))
{
    struct place here = {x[i], i};
    return here;
}

/* In place: each value becomes the index of the first lowest before it. */
SKUA_SCAN(struct place, lowest_so_far, lower, i, before, (int *, x))
{
    struct place here = {x[i], i};
    if (before)
        x[i] = (int)before->index;
    return here;
}

SKUA_ACCUMULATE(uint32_t, histogram, counts, i, (const int *, x)(size_t, bins))
{
    if (bins > 0)
        counts[(size_t)x[i] % bins]++;
}

SKUA_FIND(first_equal, i, (const int *, x)(int, wanted))
{
    return x[i] == wanted;
}

SKUA_PREDICATE(int, below, value, (int, limit))
{
    return value < limit;
}

static inline void check_reductions(skua_pool *pool, size_t begin, size_t end, const int *x)
{
    int64_t sum = 0;
    const struct place nowhere = {INT32_MAX, SIZE_MAX};
    struct place lowest = nowhere;
    int highest = INT16_MIN;
    double lowest_odd = (double)INFINITY;
    double highest_odd = -lowest_odd;
    size_t highest_byte = 0;
    for (size_t i = begin; i < end; i++) {
        struct place here = {x[i], i};
        sum += x[i];
        lowest = lower(lowest, here);
        highest = x[i] > highest ? x[i] : highest;
        lowest_odd = x[i] % 2 && x[i] < lowest_odd ? x[i] : lowest_odd;
        highest_odd = x[i] % 2 && x[i] > highest_odd ? x[i] : highest_odd;
        highest_byte = i % 256 > highest_byte ? i % 256 : highest_byte;
    }
    CHECK(count_items(pool, begin, end) == end - begin);
    CHECK(integer_sum(pool, begin, end, x) == sum);
    CHECK(real_sum(pool, begin, end, x) == (double)sum);
    CHECK(integer_min(pool, begin, end, x) == lowest.value);
    CHECK(integer_max(pool, begin, end, x) == highest);
    CHECK(unsigned_min(pool, begin, end) == (begin < end ? begin : UINT64_MAX));
    CHECK(unsigned_max(pool, begin, end) == highest_byte);
    CHECK((double)odd_min(pool, begin, end, x) == lowest_odd);
    CHECK((double)odd_max(pool, begin, end, x) == highest_odd);
    CHECK(first_lowest(pool, begin, end, nowhere, x).index == lowest.index);
    CHECK(first_equal(pool, begin, end, x, lowest.value) == (begin < end ? lowest.index : end));
    CHECK(first_equal(pool, begin, end, x, lowest.value - 1) == end);
}

static inline void check_scan(skua_pool *pool, size_t begin, size_t end, const int *x, int *out)
{
    struct place lowest = {INT32_MAX, end};
    memcpy(out, x, end * sizeof *x);
    struct place result = lowest_so_far(pool, begin, end, lowest, out);
    CHECK(memcmp(out, x, begin * sizeof *x) == 0);
    for (size_t i = begin; i < end; i++) {
        struct place here = {x[i], i};
        CHECK(out[i] == (int)lowest.index);
        lowest = lower(lowest, here);
    }
    CHECK(result.value == lowest.value && result.index == lowest.index);
}

static inline void check_histogram(skua_pool *pool, size_t count, const int *x, size_t bins)
{
    uint32_t counts[600] = {7};
    histogram(pool, 0, count, bins > 0 ? counts : NULL, bins, x, bins);
    counts[0] -= 7;
    for (size_t i = 0; i < count && bins > 0; i++)
        counts[(size_t)x[i] % bins]--;
    for (size_t bin = 0; bin < sizeof counts / sizeof *counts; bin++)
        CHECK(counts[bin] == 0);
}

static inline void check_predicate(skua_pool *pool, size_t count, const int *x, int *out, int limit)
{
    size_t kept = below_filter(pool, x, count, out, limit);
    size_t next = 0;
    for (size_t i = 0; i < count; i++)
        CHECK(x[i] >= limit || out[next++] == x[i]);
    CHECK(next == kept);

    memcpy(out, x, count * sizeof *x);
    CHECK(below_partition(pool, out, count, limit) == kept);
    size_t passed = 0;
    for (size_t i = 0; i < count; i++)
        CHECK(out[x[i] < limit ? passed++ : next++] == x[i]);
}

static inline void check_typed_loops(skua_pool *pool, size_t count, uint64_t seed)
{
    int *x = (int *)calloc(2 * count + 1, sizeof *x);
    CHECK(x);
    struct offsets offsets;
    for (int i = 0; i < 100; i++)
        offsets.each[i] = -1000 - i;
    fill(pool, 0, count, x, seed, offsets);
    for (size_t i = 0; i < count; i++)
        CHECK(x[i] == (int)(scramble(seed, i) % 2001) + offsets.each[i % 100]);
    check_reductions(pool, seed % (count + 1), count, x);
    check_scan(pool, seed % (count + 1), count, x, x + count);
    check_histogram(pool, count, x, seed % 5 ? seed % 600 : 0);
    check_predicate(pool, count, x, x + count, (int)(seed % 2400) - 1200);
    free(x);
}

/* Every grouping of these rounds in its own way. */
SKUA_SUM(float, rough_sum, i, (uint64_t, seed))
{
    return (float)((int)(scramble(seed, i) % 2000001) - 1000000) / 7;
}

#endif
