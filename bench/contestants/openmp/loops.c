/* loops.c: `omp parallel for`. The build sets SCHEDULE, TILES for each thread, and SCANS. */
#include "harness/contestant.h"
#include "workloads/kernels.h"
#include "workloads/selection_kernels.h"

static unsigned threads;

static void start(const struct trial *trial)
{
    threads = trial->threads;
}

static void loop(size_t count, range_fn *body, void *arg)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
#pragma omp parallel for num_threads(threads) schedule(SCHEDULE) default(none) \
    firstprivate(count, body, arg, tile)
    for (size_t begin = 0; begin < count; begin += tile)
        body(begin, tile_end(begin, tile, count), arg);
}

static double sum_loop(size_t count, sum_fn *body, void *arg)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
    double sum = 0;
#pragma omp parallel for num_threads(threads) schedule(SCHEDULE) default(none) \
    firstprivate(count, body, arg, tile) reduction(+ : sum)
    for (size_t begin = 0; begin < count; begin += tile)
        sum += body(begin, tile_end(begin, tile, count), arg);
    return sum;
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
    uint32_t sum = 0;
#pragma omp parallel for num_threads(threads) schedule(SCHEDULE) default(none) \
    firstprivate(in, count, tile) reduction(+ : sum)
    for (size_t begin = 0; begin < count; begin += tile)
        sum = add_items(begin, tile_end(begin, tile, count), in, sum);
    return sum;
}

/* The construct takes single items and no schedule, so it cannot call the kernels. */
static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    uint32_t sum = 0;
#pragma omp parallel for num_threads(threads) reduction(inscan, + : sum)
    for (size_t i = 0; i < count; i++) {
        sum += in[i];
#pragma omp scan inclusive(sum)
        out[i] = sum;
    }
}

static size_t total_of(const size_t *counts, size_t tiles)
{
    size_t total = 0;
    for (size_t i = 0; i < tiles; i++)
        total += counts[i];
    return total;
}

/* Each tile adds up the counts before it, which spares a second barrier. */
static size_t filter(const uint32_t *in, size_t count, uint32_t *out)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
    size_t tiles = (count + tile - 1) / tile;
    size_t kept[tiles];
#pragma omp parallel num_threads(threads) default(none) firstprivate(in, count, out, tile, tiles) \
    shared(kept)
    {
#pragma omp for schedule(SCHEDULE)
        for (size_t i = 0; i < tiles; i++)
            kept[i] = count_kept(i * tile, tile_end(i * tile, tile, count), in);
#pragma omp for schedule(SCHEDULE) nowait
        for (size_t i = 0; i < tiles; i++)
            copy_kept(i * tile, tile_end(i * tile, tile, count), in, out + total_of(kept, i));
    }
    return total_of(kept, tiles);
}

/* `cancel for` would also drop lower tiles, so those above a match are skipped instead. Tiles go
 * round the threads, or all but the first would search in vain for an early match. */
static size_t find(const uint32_t *in, size_t count, uint32_t wanted)
{
    size_t tile = tile_size(count, (size_t)threads * TILES_PER_THREAD);
    size_t lowest = count;
#pragma omp parallel for num_threads(threads) schedule(monotonic                    \
                                                       : SCHEDULE, 1) default(none) \
    firstprivate(in, count, wanted, tile) shared(lowest)
    for (size_t begin = 0; begin < count; begin += tile)
        find_in_tile(begin, tile_end(begin, tile, count), in, wanted, &lowest);
    return lowest;
}

static void histogram(const uint32_t *in, size_t count, uint32_t *counts)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
#pragma omp parallel for num_threads(threads) schedule(SCHEDULE) default(none) firstprivate(in, count, tile) reduction(+ : counts[:BINS])
    for (size_t begin = 0; begin < count; begin += tile)
        count_bins(begin, tile_end(begin, tile, count), in, counts);
}

/* By default an inner region gets one thread, so skipping it only saves OpenMP time. */
struct contestant this_contestant(void)
{
    return (struct contestant){
        .start = start,
        .loop = loop,
        .loops_cannot_nest = true,
        .callers_share_loops = true, /* each gets a team of its own */
        .sum = sum_loop,
        .reduce = reduce,
        .scan = SCANS ? scan : NULL,
        .filter = filter,
        .find = find,
        .histogram = histogram,
    };
}
