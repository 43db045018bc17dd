#include "algorithms/radix_sort.h"

#include "algorithms/moves.h"
#include "algorithms/sort.h"
#include "algorithms/tag_sort.h"
#include "os/cache.h"
#include "os/memory.h"

#include <skua/typed.h>

/* The most that goes to tag_sort(), so that it stays in a core's own cache, */
#define LEAF_BYTES ((size_t)1 << 20)
/* and the records that a pass aims to leave in a bucket. */
#define BUCKET_RECORDS 2048

/* A line for each of more buckets than this would not stay in the cache. */
#define MOST_DIGIT_BITS 10
#define LEAST_DIGIT_BITS 4

#define SAMPLE 256

/* Enough blocks to even out the threads, but none so short that its counts outweigh it. */
#define BLOCKS_PER_THREAD 4
#define BLOCK_RECORDS 4096

struct radix_sort {
    struct sort_key key;
    const struct order *order;
    size_t size;
    char *items;
    char *spare;
    size_t leaf;  /* the most records for tag_sort() */
    size_t block; /* the records in a block */
};

/* Some records, in either array, that belong at the same places among the items. */
struct part {
    size_t first;
    size_t count;
    bool is_in_spare;
    bool are_outliers;
    bool were_skewed;
};

static char *place_of(const struct radix_sort *sort, struct part part, bool in_spare)
{
    return (in_spare ? sort->spare : sort->items) + part.first * sort->size;
}

static void bring_home(const struct radix_sort *sort, struct part part)
{
    if (part.is_in_spare)
        copy_apart(place_of(sort, part, false), place_of(sort, part, true),
                   part.count * sort->size);
}

static void sort_without_memory(const struct radix_sort *sort, struct part part)
{
    bring_home(sort, part);
    sort_elements(sort->order, place_of(sort, part, false), part.count);
}

/* --- Digits --- */

struct digits {
    struct bounds bounds;
    unsigned shift;
    unsigned precision; /* if not 0, the digits are on a log scale instead */
    size_t last;        /* the bucket of what is above the bounds. The first has what is below */
};

static struct digits digits_for(struct bounds bounds, size_t count, size_t leaf, bool is_skewed)
{
    unsigned wanted = bits_in(count / least(BUCKET_RECORDS, leaf / 4 + 1));
    wanted =
        wanted < LEAST_DIGIT_BITS ? LEAST_DIGIT_BITS : (unsigned)least(wanted, MOST_DIGIT_BITS);
    unsigned bits = bits_in(bounds.high - bounds.low);
    unsigned shift = bits > wanted ? bits - wanted : 0;
    if (!is_skewed || shift == 0)
        return (struct digits){bounds, shift, 0, (size_t)((bounds.high - bounds.low) >> shift) + 2};
    unsigned precision = wanted > EXPONENT_BITS ? wanted - EXPONENT_BITS : 1;
    return (struct digits){bounds, shift, precision,
                           (size_t)log_scale(bounds.high - bounds.low, precision) + 2};
}

static ALWAYS_INLINED size_t digit_of(struct digits digits, uint64_t word)
{
    uint64_t above = word - digits.bounds.low;
    if (__builtin_expect(above <= digits.bounds.high - digits.bounds.low, true))
        return (size_t)(digits.precision ? log_scale(above, digits.precision)
                                         : above >> digits.shift) +
               1;
    return word < digits.bounds.low ? 0 : digits.last;
}

SKUA_TASK(struct bounds, exact_bounds,
          (const struct radix_sort *, sort)(const char *, records)(size_t, count))
{
    struct bounds bounds = NO_BOUNDS;
    if (count <= BLOCK_RECORDS) {
        for (size_t i = 0; i < count; i++)
            bounds = bounds_with(bounds, word_of(sort->key, records + i * sort->size));
        return bounds;
    }
    exact_bounds_task task = exact_bounds_spawn(sort, records, count / 2);
    bounds = exact_bounds(sort, records + count / 2 * sort->size, count - count / 2);
    return bounds_join(bounds, exact_bounds_sync(task));
}

static uint64_t sampled(const struct radix_sort *sort, const char *records, size_t count, size_t i)
{
    return word_of(sort->key, records + sample_place(i, count / SAMPLE) * sort->size);
}

static struct digits choose_digits(const struct radix_sort *sort, struct part part)
{
    const char *records = place_of(sort, part, part.is_in_spare);
    if (part.are_outliers || part.count < SAMPLE)
        return digits_for(exact_bounds(sort, records, part.count), part.count, sort->leaf, false);

    struct bounds bounds = NO_BOUNDS;
    for (size_t i = 0; i < SAMPLE; i++)
        bounds = bounds_with(bounds, sampled(sort, records, part.count, i));
    size_t small = 0;
    for (size_t i = 0; i < SAMPLE && !part.were_skewed; i++)
        small += is_near_bottom(bounds, sampled(sort, records, part.count, i));
    return digits_for(bounds, part.count, sort->leaf, small > SAMPLE / 2);
}

/* --- A pass --- */

struct pass {
    const struct radix_sort *sort;
    struct part part;
    struct digits digits;
    size_t blocks;
    size_t row;     /* the distance between the rows of `counts`, which share no cache line */
    size_t *counts; /* a row for each block: its records of each digit, and later those before it */
    size_t *starts; /* of each bucket, and the end of the last */
};

static ALWAYS_INLINED void go_through_block(struct sort_key key, size_t size,
                                            const struct pass *pass, size_t block, bool deals)
{
    const struct radix_sort *sort = pass->sort;
    const struct digits digits = pass->digits;
    const char *from = place_of(sort, pass->part, pass->part.is_in_spare);
    const char *end = from + least((block + 1) * sort->block, pass->part.count) * size;
    char *other = place_of(sort, pass->part, !pass->part.is_in_spare);
    size_t *counts = pass->counts + block * pass->row;
    const size_t ahead = CACHE_LINE / size + 1;
    const size_t last = pass->part.count - 1;
    for (size_t digit = 0; digit <= digits.last; digit++)
        counts[digit] = deals ? counts[digit] + pass->starts[digit] : 0;

    for (from += block * sort->block * size; from < end; from += size) {
        size_t place = counts[digit_of(digits, word_of(key, from))]++;
        if (deals) {
            skua_copy_(other + place * size, from, size);
            /* There are more streams than the processor follows by itself. */
            cache_fetch(other + least(place + ahead, last) * size, size);
        }
    }
}

static void count_block(size_t block, size_t next, void *arg)
{
    const struct pass *pass = arg;
    (void)next;
    FOR_LAYOUT(go_through_block, pass->sort->key, pass->sort->size, pass, block, false);
}

static void deal_block(size_t block, size_t next, void *arg)
{
    const struct pass *pass = arg;
    (void)next;
    FOR_LAYOUT(go_through_block, pass->sort->key, pass->sort->size, pass, block, true);
}

#define COUNTS_PER_LINE (CACHE_LINE / sizeof(size_t))

/* Sum these lines of the rows down the blocks, and leave the totals in `starts`. */
static void sum_columns(size_t begin, size_t end, void *arg)
{
    const struct pass *pass = arg;
    for (size_t digit = begin * COUNTS_PER_LINE;
         digit < least(end * COUNTS_PER_LINE, pass->digits.last + 1); digit++) {
        size_t total = 0;
        for (size_t block = 0; block < pass->blocks; block++) {
            size_t *count = &pass->counts[block * pass->row + digit];
            total += *count;
            *count = total - *count;
        }
        pass->starts[digit] = total;
    }
}

/* False if one bucket has every record. */
static bool find_starts(struct pass *pass)
{
    for_pieces(0, pass->row / COUNTS_PER_LINE, per_piece(pass->blocks * CACHE_LINE), sum_columns,
               pass);
    bool divides = true;
    size_t total = 0;
    for (size_t digit = 0; digit <= pass->digits.last; digit++) {
        size_t count = pass->starts[digit];
        divides = divides && count < pass->part.count;
        pass->starts[digit] = total;
        total += count;
    }
    pass->starts[pass->digits.last + 1] = total;
    return divides;
}

static void sort_part(const struct radix_sort *sort, struct part part);

static void sort_bucket(size_t digit, size_t next, void *arg)
{
    const struct pass *pass = arg;
    struct part bucket = {pass->part.first + pass->starts[digit],
                          pass->starts[next] - pass->starts[digit], pass->part.is_in_spare,
                          digit == 0 || digit == pass->digits.last,
                          pass->part.were_skewed || pass->digits.precision > 0};
    if (bucket.count <= 1 || (pass->digits.shift == 0 && !bucket.are_outliers))
        bring_home(pass->sort, bucket);
    else
        sort_part(pass->sort, bucket);
}

static bool sort_by_digit(const struct radix_sort *sort, struct part part)
{
    struct pass pass = {sort, part, choose_digits(sort, part),
                        .blocks = (part.count - 1) / sort->block + 1};
    pass.row = ((pass.digits.last + 1) / COUNTS_PER_LINE + 1) * COUNTS_PER_LINE;
    struct scratch scratch;
    if (!scratch_take(&scratch, (pass.blocks + 1) * pass.row * sizeof(size_t)))
        return false;
    pass.starts = (void *)scratch.bytes;
    pass.counts = pass.starts + pass.row;

    for_pieces(0, pass.blocks, 1, count_block, &pass);
    if (find_starts(&pass)) {
        for_pieces(0, pass.blocks, 1, deal_block, &pass);
        pass.part.is_in_spare = !part.is_in_spare;
    }
    for_pieces(0, pass.digits.last + 1, 1, sort_bucket, &pass);
    free(scratch.block);
    return true;
}

/* --- The recursion --- */

static bool sort_by_tag(const struct radix_sort *sort, struct part part)
{
    if (!tag_sort(&sort->key, sort->size, place_of(sort, part, part.is_in_spare),
                  place_of(sort, part, !part.is_in_spare), part.count))
        return false;
    part.is_in_spare = !part.is_in_spare;
    bring_home(sort, part);
    return true;
}

static void sort_part(const struct radix_sort *sort, struct part part)
{
    if (!(part.count <= sort->leaf ? sort_by_tag(sort, part) : sort_by_digit(sort, part)))
        sort_without_memory(sort, part);
}

void radix_sort(const struct sort_key *key, const struct order *order, char *items, size_t count,
                size_t threads)
{
    const size_t size = order->by.size;
    struct scratch spare;
    if (!scratch_take(&spare, count * size)) {
        sort_elements(order, items, count);
        return;
    }
    struct radix_sort sort = {*key,
                              order,
                              size,
                              items,
                              spare.bytes,
                              least(MOST_TAGS, LEAF_BYTES / size + 1),
                              count / (BLOCKS_PER_THREAD * threads) + 1};
    if (sort.block < BLOCK_RECORDS)
        sort.block = BLOCK_RECORDS;
    sort_part(&sort, (struct part){.count = count});
    free(spare.block);
}
