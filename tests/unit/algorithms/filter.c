/* skua_filter() and skua_partition() against serial loops. */
#include "algorithm_rig.h"
#include "support/check.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum form {
    COPYING,
    IN_PLACE,
    PARTITION
};

struct sample {
    size_t count;
    size_t size;
    unsigned char *original;
    unsigned char *elements;
    bool *passes;
    unsigned char *tests; /* how often each was asked about */
};

static size_t any_size(struct rng *rng)
{
    static const size_t usual[] = {1, 2, 4, 4, 8, 8, 12, 16, 24, 32};
    return rng_below(rng, 4) ? usual[rng_below(rng, sizeof usual / sizeof *usual)]
                             : any_magnitude(rng, 15);
}

/* From none to all of them pass, singly or in runs. */
static struct sample sample_of(struct rng *rng, size_t count, size_t size)
{
    struct sample sample = {count,
                            size,
                            zeroed(count * size + sizeof(uint64_t), 1),
                            zeroed(count * size, 1),
                            zeroed(count, sizeof(bool)),
                            zeroed(count, 1)};
    uint64_t word = rng_next(rng);
    for (size_t i = 0; i < count * size; i += sizeof word) {
        word = word * UINT64_C(6364136223846793005) + 1;
        memcpy(sample.original + i, &word, sizeof word);
    }
    memcpy(sample.elements, sample.original, count * size);
    size_t odds = any_magnitude(rng, 8) + 1;
    size_t run = any_option(rng, 12) + 1;
    bool mostly = rng_below(rng, 2);
    for (size_t i = 0; i < count; i++)
        sample.passes[i] = i % run ? sample.passes[i - 1] : (rng_below(rng, odds) > 0) == mostly;
    return sample;
}

static void test(size_t begin, size_t end, bool *keep, void *arg)
{
    const struct sample *sample = arg;
    size_t offset = begin * sample->size;
    CHECK(begin < end && end <= sample->count);
    CHECK(!memcmp(sample->elements + offset, sample->original + offset,
                  (end - begin) * sample->size));
    for (size_t i = begin; i < end; i++) {
        keep[i - begin] = sample->passes[i];
        sample->tests[i]++;
    }
}

static size_t filter_serially(const struct sample *sample, bool wanted, unsigned char *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->passes[i] == wanted)
            memcpy(out + kept++ * sample->size, sample->original + i * sample->size, sample->size);
    return kept;
}

/* The whole output is compared, so a write beyond what is kept shows too. */
static void check_form(skua_pool *pool, struct sample sample, enum form form, size_t memory)
{
    size_t bytes = sample.count * sample.size;
    unsigned char *expected = zeroed(bytes, 1);
    unsigned char *apart = zeroed(bytes, 1);
    unsigned char *out = form == COPYING ? apart : sample.elements;
    memcpy(expected, out, bytes);
    size_t passed = filter_serially(&sample, true, expected);
    if (form == PARTITION)
        filter_serially(&sample, false, expected + passed * sample.size);

    limit_allocations(memory);
    size_t result =
        form == PARTITION
            ? skua_partition(pool, out, sample.count, sample.size, test, &sample)
            : skua_filter(pool, sample.elements, sample.count, sample.size, out, test, &sample);
    limit_allocations(SIZE_MAX);

    CHECK(result == passed && memcmp(out, expected, bytes) == 0);
    for (size_t i = 0; i < sample.count; i++)
        CHECK(sample.tests[i] == 1);
    free(expected);
    free(apart);
    free(sample.original);
    free(sample.elements);
    free(sample.passes);
    free(sample.tests);
}

static void any_form(skua_pool *pool, struct rng *rng)
{
    size_t size = any_size(rng);
    size_t count = any_magnitude(rng, 17) % ((1 << 20) / (size + 1));
    size_t memory = rng_below(rng, 2) ? any_option(rng, 18) : SIZE_MAX;
    limit_vectors_at_random(rng);
    check_form(pool, sample_of(rng, count, size), (enum form)rng_below(rng, 3), memory);
}

Test(filter, is_stable_for_any_size_density_and_memory)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(200, 10000), any_form);
    cr_assert_gt(refused_allocations(), 0);
}

Test(filter, moves_elements_larger_than_its_stack_without_memory)
{
    struct rng rng = rng_seeded();
    for (enum form form = COPYING; form <= PARTITION; form++)
        check_form(NULL, sample_of(&rng, 50, 5000), form, 0);
}

Test(filter, takes_no_more_memory_than_it_says)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = pool_of(2);
    const size_t bytes = 1300000;
    const size_t most[] = {2 * (size_t)256 << 10, 2 * (size_t)512 << 10, bytes};
    for (enum form form = COPYING; form <= PARTITION; form++) {
        for (size_t size = 1; size <= 4; size *= 4) {
            take_largest_request();
            check_form(pool, sample_of(&rng, bytes / size, size), form, SIZE_MAX);
            cr_assert_leq(take_largest_request(), most[form] + 64);
        }
    }
    pool_end(pool);
}

Test(filter, an_empty_array_may_be_null)
{
    cr_assert_eq(skua_filter(NULL, NULL, 0, 4, NULL, test, NULL), 0);
    cr_assert_eq(skua_partition(NULL, NULL, 0, 4, test, NULL), 0);
}
