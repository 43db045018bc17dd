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

static void mark(size_t begin, size_t end, void *arg)
{
    const struct filter *filter = arg;
    filter->spec.test(begin, end, filter->marks + (begin - filter->stripe), filter->spec.arg);
}

static void mark_block(size_t begin, size_t end, void *passed, void *arg)
{
    const struct filter *filter = arg;
    size_t size = filter->spec.size;
    mark(begin, end, arg);
    *(size_t *)passed += pack_count(filter->marks + (begin - filter->stripe), end - begin);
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
    *(size_t *)prefix += pack(block, true, filter->kept, passed);
}

/* Both filter the stripe as far as `end`, and return how many of its elements passed. */
static size_t pack_together(struct sched *sched, struct filter *filter, size_t end)
{
    static const size_t none = 0;
    static const skua_reducer counter = {sizeof none, &none, mark_block, add_counts};
    size_t passed = 0;
    struct reduction scan = {
        .begin = filter->stripe,
        .end = end,
        .reducer = &counter,
        .write = pack_block,
        .arg = filter,
        .result = &passed,
        .cost_key = (uintptr_t)filter->spec.test,
    };
    reduce_run(sched, &scan); /* its value is small, so it cannot fail */
    return passed;
}

static size_t pack_alone(struct sched *sched, struct filter *filter, size_t end)
{
    struct loop_spec marking = {
        .begin = filter->stripe,
        .end = end,
        .plain_body = mark,
        .arg = filter,
        .user_arg = filter->spec.arg,
        .identity = (uintptr_t)filter->spec.test,
    };
    loop_run(sched, &marking);
    size_t passed = 0;
    pack_block(filter->stripe, end, &passed, filter);
    return passed;
}

/* Filter [begin, end), which is not empty, into the same part of `out`. */
static size_t filter_range(struct sched *sched, const struct filter_spec *spec, size_t begin,
                           size_t end, char *rejected)
{
    size_t size = spec->size > 0 ? spec->size : 1;
    size_t threads = loop_participants(sched, 0);
    size_t share = FILTER_STRIPE_BYTES / size;
    share = share > FILTER_FEWEST_ELEMENTS ? share : FILTER_FEWEST_ELEMENTS;
    size_t wanted = least(end - begin, share * threads);
    size_t most_alone = threads > 1 ? per_piece(size) : SIZE_MAX;
    size_t copied_bytes = spec->out == spec->in && wanted > most_alone ? size : 0;

    CACHE_ALIGNED char stack[STACK_BYTES];
    struct scratch memory = {stack, NULL};
    size_t each = copied_bytes + sizeof(bool);
    size_t length = scratch_grow(&memory, sizeof stack / each, wanted, each);
    bool is_alone = length <= most_alone;
    struct filter filter = {
        .spec = *spec,
        .begin = begin,
        .kept = spec->out + begin * spec->size,
        .rejected = rejected,
        .stripe = begin,
        .marks = (bool *)memory.bytes + length * copied_bytes,
        .copy = copied_bytes > 0 && !is_alone ? memory.bytes : NULL,
    };
    while (filter.stripe < end) {
        size_t next = filter.stripe + least(length > 0 ? length : 1, end - filter.stripe);
        filter.passed += (is_alone ? pack_alone : pack_together)(sched, &filter, next);
        filter.stripe = next;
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
