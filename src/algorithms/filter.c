#include "algorithms/filter.h"

#include "algorithms/moves.h"
#include "algorithms/pack.h"
#include "algorithms/reduce.h"
#include "parallel/loop.h"

#include <string.h>

#define STACK_BYTES 4096

/* A filter of some of the spec's elements, and the stripe that it has come to. */
struct filter {
    CACHE_ALIGNED struct filter_spec spec;
    size_t begin;
    char *kept;     /* where the first element that passes goes */
    char *rejected; /* the same for those that fail, or NULL */
    size_t stripe;  /* its first element */
    size_t passed;  /* before that */
    bool *marks;    /* for each element of the stripe */
    char *copy;     /* of the stripe, or NULL */
};

static void mark_block(size_t begin, size_t end, void *passed, void *arg)
{
    const struct filter *filter = arg;
    size_t size = filter->spec.size;
    bool *marks = filter->marks + (begin - filter->stripe);
    filter->spec.test(begin, end, marks, filter->spec.arg);
    *(size_t *)passed += pack_count(marks, end - begin);
    if (filter->copy)
        memcpy(filter->copy + (begin - filter->stripe) * size, filter->spec.in + begin * size,
               (end - begin) * size);
}

static void add_counts(void *count, const void *next, void *unused)
{
    (void)unused;
    *(size_t *)count += *(const size_t *)next;
}

static void pack_block(size_t begin, size_t end, void *prefix, void *arg)
{
    const struct filter *filter = arg;
    size_t size = filter->spec.size;
    size_t offset = begin - filter->stripe;
    size_t passed = filter->passed + *(const size_t *)prefix;
    const char *from = filter->copy ? filter->copy + offset * size : filter->spec.in + begin * size;
    struct marked block = {from, filter->marks + offset, end - begin, size};
    if (filter->rejected)
        pack(block, false, filter->rejected, begin - filter->begin - passed);
    pack(block, true, filter->kept, passed);
}

static size_t stripe_length(struct sched *sched, size_t size)
{
    size_t each = FILTER_STRIPE_BYTES / (size > 0 ? size : 1);
    each = each > FILTER_FEWEST_ELEMENTS ? each : FILTER_FEWEST_ELEMENTS;
    return each * loop_participants(sched, 0);
}

/* Filter [begin, end), which is not empty, into the same part of `out`. */
static size_t filter_range(struct sched *sched, const struct filter_spec *spec, size_t begin,
                           size_t end, char *rejected)
{
    size_t copied_bytes = spec->out == spec->in ? spec->size : 0;
    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t wanted = least(end - begin, stripe_length(sched, spec->size));
    struct scratch memory = {stack, NULL};
    size_t each = copied_bytes + sizeof(bool);
    size_t length = scratch_grow(&memory, sizeof stack / each, wanted, each);
    if (length == 0) { /* one element at a time needs no copy */
        length = 1;
        copied_bytes = 0;
    }
    struct filter filter = {
        .spec = *spec,
        .begin = begin,
        .kept = spec->out + begin * spec->size,
        .rejected = rejected,
        .stripe = begin,
        .marks = (bool *)memory.bytes + length * copied_bytes,
        .copy = copied_bytes > 0 ? memory.bytes : NULL,
    };
    static const size_t none = 0;
    static const skua_reducer counter = {sizeof none, &none, mark_block, add_counts};
    while (filter.stripe < end) {
        size_t passed = 0;
        struct reduction scan = {
            .begin = filter.stripe,
            .end = filter.stripe + least(length, end - filter.stripe),
            .reducer = &counter,
            .write = pack_block,
            .arg = &filter,
            .result = &passed,
            .cost_key = (uintptr_t)spec->test,
        };
        reduce_run(sched, &scan); /* its value is small, so it cannot fail */
        filter.passed += passed;
        filter.stripe = scan.end;
    }
    free(memory.block);
    return filter.passed;
}

size_t filter_run(struct sched *sched, const struct filter_spec *spec)
{
    return spec->count > 0 ? filter_range(sched, spec, 0, spec->count, NULL) : 0;
}

/* --- Partition --- */

struct partition {
    struct sched *sched;
    const struct filter_spec *spec;
    struct scratch spare;
    size_t room; /* in that, in elements */
    size_t passed;
};

/* Exchange the first `low` elements with the `high` that follow. */
static void rotate(char *items, size_t low, size_t high, size_t size)
{
    if (low == 0 || high == 0)
        return;
    reverse_elements(items, low, size);
    reverse_elements(items + low * size, high, size);
    reverse_elements(items, low + high, size);
}

static size_t partition_range(const struct partition *partition, size_t begin, size_t end)
{
    size_t count = end - begin;
    size_t size = partition->spec->size;
    char *items = partition->spec->out + begin * size;
    if (count == 1)
        return filter_range(partition->sched, partition->spec, begin, end, NULL);
    if (count <= partition->room) {
        char *rejected = partition->spare.bytes;
        size_t passed = filter_range(partition->sched, partition->spec, begin, end, rejected);
        copy_apart(items + passed * size, rejected, (count - passed) * size);
        return passed;
    }
    size_t half = count / 2;
    size_t low = partition_range(partition, begin, begin + half);
    size_t high = partition_range(partition, begin + half, end);
    rotate(items + low * size, half - low, high, size);
    return low + high;
}

static void partition_whole(void *arg)
{
    struct partition *partition = arg;
    partition->passed = partition_range(partition, 0, partition->spec->count);
}

size_t partition_run(struct sched *sched, const struct filter_spec *spec)
{
    if (spec->count == 0 || spec->size == 0)
        return filter_run(sched, spec);
    CACHE_ALIGNED char stack[STACK_BYTES];
    struct partition partition = {sched, spec, .spare = {stack, NULL}};
    partition.room =
        scratch_grow(&partition.spare, sizeof stack / spec->size, spec->count, spec->size);
    visit_run(sched, partition_whole, &partition); /* its moves spawn tasks */
    free(partition.spare.block);
    return partition.passed;
}
