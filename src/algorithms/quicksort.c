#include "algorithms/quicksort.h"

#include "algorithms/moves.h"
#include "os/memory.h"

#include <skua/typed.h>

/* Sorting this much takes a few microseconds, so less is not shared. */
#define SERIAL_BYTES ((size_t)32 << 10)

/* The least that is worth a chunk of its own, enough chunks to make up for a thread that comes
 * late, and the most, whose results are on the stack. */
#define CHUNK_BYTES ((size_t)128 << 10)
#define CHUNKS_PER_THREAD 8
#define MOST_CHUNKS 512

/* A range of over LONG_RANGE words repays a larger sample than nine. */
#define LONG_RANGE 4096
#define SAMPLE 64

struct quicksort {
    const struct word_kernels *kernels;
    const struct sort_key *key; /* NULL if the keys are their words */
    size_t share;               /* the words for which a range gets a thread; 0 to work alone */
};

/* --- Passes over a range, in chunks --- */

struct pass {
    const struct word_kernels *kernels;
    char *words;
    size_t count;
    size_t chunks;
    uint64_t pivot;
    size_t boundary;
    size_t lows[MOST_CHUNKS];
};

static size_t chunks_for(const struct quicksort *sort, size_t count)
{
    size_t threads = sort->share ? (count + sort->share / 2) / sort->share : 1;
    if (threads <= 1)
        return 1;
    return least(least(threads * CHUNKS_PER_THREAD, MOST_CHUNKS),
                 count * sort->kernels->width / CHUNK_BYTES);
}

static size_t chunk_start(const struct pass *pass, size_t chunk)
{
    return chunk == pass->chunks ? pass->count : pass->count / pass->chunks * chunk;
}

static char *word_at(const struct pass *pass, size_t index)
{
    return pass->words + index * pass->kernels->width;
}

SKUA_TASK(struct bounds, bounds_in_chunks,
          (const struct word_kernels *, kernels)(const char *, words)(size_t, count))
{
    if (count * kernels->width < 2 * CHUNK_BYTES)
        return kernels->bounds(words, count);
    bounds_in_chunks_task task =
        bounds_in_chunks_spawn(kernels, words + count / 2 * kernels->width, count - count / 2);
    struct bounds bounds = bounds_in_chunks(kernels, words, count / 2);
    return bounds_join(bounds, bounds_in_chunks_sync(task));
}

static void partition_chunk(size_t chunk, size_t next, void *arg)
{
    struct pass *pass = arg;
    size_t start = chunk_start(pass, chunk);
    pass->lows[chunk] = pass->kernels->partition(word_at(pass, start),
                                                 chunk_start(pass, next) - start, pass->pivot);
}

/* The words of one chunk that lie on the wrong side of the boundary. */
struct strays {
    size_t chunk;
    size_t begin;
    size_t end;
};

static struct strays strays_in(const struct pass *pass, size_t chunk, bool are_high)
{
    size_t start = chunk_start(pass, chunk);
    size_t middle = start + pass->lows[chunk];
    if (are_high)
        return (struct strays){chunk, least(middle, pass->boundary),
                               least(chunk_start(pass, chunk + 1), pass->boundary)};
    return (struct strays){chunk, least(start > pass->boundary ? start : pass->boundary, middle),
                           middle};
}

/* Pass over `count` strays, and stop at the next, which must exist. */
static void skip_strays(const struct pass *pass, struct strays *strays, size_t count, bool are_high)
{
    while (count >= strays->end - strays->begin) {
        count -= strays->end - strays->begin;
        *strays = strays_in(pass, strays->chunk + 1, are_high);
    }
    strays->begin += count;
}

/* Exchange the high strays of these ranks with the low ones. */
static void exchange_strays(size_t begin, size_t end, void *arg)
{
    const struct pass *pass = arg;
    struct strays high = strays_in(pass, 0, true);
    struct strays low = strays_in(pass, 0, false);
    for (size_t skipped = begin; begin < end; begin += skipped) {
        skip_strays(pass, &high, skipped, true);
        skip_strays(pass, &low, skipped, false);
        skipped = least(end - begin, least(high.end - high.begin, low.end - low.begin));
        swap_bytes(word_at(pass, high.begin), word_at(pass, low.begin),
                   skipped * pass->kernels->width);
    }
}

static NOT_INLINED size_t partition_in_chunks(const struct word_kernels *kernels, char *words,
                                              size_t count, size_t chunks, uint64_t pivot)
{
    struct pass pass = {kernels, words, count, chunks, .pivot = pivot};
    for_pieces(0, chunks, 1, partition_chunk, &pass);
    for (size_t i = 0; i < chunks; i++)
        pass.boundary += pass.lows[i];
    size_t pairs = 0;
    for (size_t i = 0; i < chunks; i++) {
        struct strays strays = strays_in(&pass, i, true);
        pairs += strays.end - strays.begin;
    }
    for_pieces(0, pairs, per_piece(kernels->width), exchange_strays, &pass);
    return pass.boundary;
}

/* --- Pivots --- */

struct sample {
    uint64_t low;
    uint64_t middle;
    uint64_t high;
};

static ALWAYS_INLINED struct sample sample_of(uint64_t a, uint64_t b, uint64_t c)
{
    struct bounds bounds = bounds_with(bounds_with((struct bounds){a, a}, b), c);
    return (struct sample){bounds.low, a ^ b ^ c ^ bounds.low ^ bounds.high, bounds.high};
}

static ALWAYS_INLINED uint64_t median_from(const char *first, size_t stride, size_t width)
{
    return sample_of(word_load(first, width), word_load(first + stride, width),
                     word_load(first + 2 * stride, width))
        .middle;
}

static ALWAYS_INLINED struct sample small_sample(const char *words, size_t count, size_t width)
{
    size_t step = count / 9 * width;
    return sample_of(median_from(words, 3 * step, width),
                     median_from(words + step, 3 * step, width),
                     median_from(words + 2 * step, 3 * step, width));
}

static NOT_INLINED struct sample large_sample(const struct word_kernels *kernels, const char *words,
                                              size_t count)
{
    const size_t width = kernels->width;
    char sample[SAMPLE * sizeof(uint64_t)];
    for (size_t i = 0; i < SAMPLE; i++)
        word_store(sample + i * width,
                   word_load(words + sample_place(i, count / SAMPLE) * width, width), width);
    quicksort_words(kernels, sample, SAMPLE);
    return (struct sample){word_load(sample, width), word_load(sample + SAMPLE / 2 * width, width),
                           word_load(sample + (SAMPLE - 1) * width, width)};
}

/* Partition, and count the words of the lower part. 0 if all are equal. */
static ALWAYS_INLINED size_t divide(const struct quicksort *sort, char *words, size_t count,
                                    bool trusts_samples)
{
    const struct word_kernels *kernels = sort->kernels;
    const size_t chunks = chunks_for(sort, count);
    struct sample sample = count > LONG_RANGE    ? large_sample(kernels, words, count)
                           : kernels->width == 4 ? small_sample(words, count, 4)
                                                 : small_sample(words, count, 8);
    if (sample.low == sample.high || !trusts_samples) {
        struct bounds bounds =
            sort->share ? bounds_in_chunks(kernels, words, count) : kernels->bounds(words, count);
        if (bounds.low == bounds.high)
            return 0;
        sample.high = bounds.high;
        if (!trusts_samples)
            sample.middle = bounds.low + (bounds.high - bounds.low) / 2;
    }
    uint64_t pivot = sample.middle - (sample.middle == sample.high);
    return chunks > 1 ? partition_in_chunks(kernels, words, count, chunks, pivot)
                      : kernels->partition(words, count, pivot);
}

/* --- The recursion --- */

/* The levels that may go by samples. */
static int patience_for(size_t count)
{
    return 2 * (int)bits_in(count);
}

static void sort_alone(const struct word_kernels *kernels, char *words, size_t count, int patience)
{
    const struct quicksort alone = {.kernels = kernels};
    while (count > kernels->few) {
        size_t lows = divide(&alone, words, count, patience-- > 0);
        if (lows == 0)
            return;
        sort_alone(kernels, words, lows, patience);
        words += lows * kernels->width;
        count -= lows;
    }
    kernels->sort_few(words, count);
}

void quicksort_words(const struct word_kernels *kernels, char *words, size_t count)
{
    sort_alone(kernels, words, count, patience_for(count));
}

struct recoding {
    const struct quicksort *sort;
    char *words;
    bool back;
};

static void recode_piece(size_t begin, size_t end, void *arg)
{
    const struct recoding *recoding = arg;
    const struct sort_key *key = recoding->sort->key;
    recoding->sort->kernels->recode(recoding->words + begin * key->width, end - begin, key,
                                    recoding->back);
}

static void recode(const struct quicksort *sort, char *words, size_t count, bool back)
{
    if (sort->key)
        for_pieces(0, count, 4 * per_piece(sort->key->width), recode_piece,
                   &(struct recoding){sort, words, back});
}

/* Leaves keys, which it makes while the words are still in the cache. */
SKUA_VOID_TASK(sort_shared,
               (const struct quicksort *, sort)(char *, words)(size_t, count)(int, patience))
{
    const size_t width = sort->kernels->width;
    size_t lows = 0;
    if (count * width <= SERIAL_BYTES)
        sort_alone(sort->kernels, words, count, patience);
    else
        lows = divide(sort, words, count, patience > 0);
    if (lows == 0) {
        recode(sort, words, count, true);
        return;
    }
    sort_shared_task task =
        sort_shared_spawn(sort, words + lows * width, count - lows, patience - 1);
    sort_shared(sort, words, lows, patience - 1);
    sort_shared_sync(task);
}

void quicksort_keys(const struct sort_key *key, char *keys, size_t count, size_t threads)
{
    /* The more threads there are, the likelier it is that one range starts last, while the others
     * have nothing to do but wait for its first partitions. */
    size_t shares = threads * bits_in(threads - 1);
    struct quicksort sort = {word_kernels_for(key->width), key->bias ? key : NULL,
                             threads > 1 ? count / shares : 0};
    recode(&sort, keys, count, false);
    sort_shared(&sort, keys, count, patience_for(count));
}
