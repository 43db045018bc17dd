#include "observe/histogram.h"

#include "sched/counters.h"

#define STEP_BITS 3
#define STEPS (1 << STEP_BITS)

static int bucket_of(int64_t ns)
{
    if (ns < STEPS)
        return (int)ns;
    int shift = 63 - __builtin_clzll((uint64_t)ns) - STEP_BITS;
    int bucket = shift * STEPS + (int)(ns >> shift);
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

static int64_t middle_of(int bucket)
{
    if (bucket < STEPS)
        return bucket;
    int64_t width = INT64_C(1) << (bucket / STEPS - 1);
    return (STEPS + bucket % STEPS) * width + width / 2;
}

static void raise_max(struct histogram *histogram, int64_t ns)
{
    if (ns > LOAD(histogram->max_ns, RELAXED))
        STORE(histogram->max_ns, ns, RELAXED);
}

void histogram_record(struct histogram *histogram, int64_t ns)
{
    ns = ns > 0 ? ns : 0;
    raise_max(histogram, ns);
    count_up(&histogram->total_ns, (uint64_t)ns);
    count_up(&histogram->buckets[bucket_of(ns)], 1);
}

void histogram_add(struct histogram *sum, struct histogram *part)
{
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        count_up(&sum->buckets[bucket], LOAD(part->buckets[bucket], RELAXED));
    count_up(&sum->total_ns, LOAD(part->total_ns, RELAXED));
    raise_max(sum, LOAD(part->max_ns, RELAXED));
}

static uint64_t count_buckets(struct histogram *histogram, int end)
{
    uint64_t count = 0;
    for (int bucket = 0; bucket < end; bucket++)
        count += LOAD(histogram->buckets[bucket], RELAXED);
    return count;
}

uint64_t histogram_count_below(struct histogram *histogram, int64_t ns)
{
    return count_buckets(histogram, bucket_of(ns));
}

/* The time that has `rank` - 1 shorter ones, and no longer than the longest. */
static int64_t time_at(struct histogram *histogram, uint64_t rank)
{
    int64_t max = LOAD(histogram->max_ns, RELAXED);
    uint64_t count = 0;
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS - 1; bucket++) {
        count += LOAD(histogram->buckets[bucket], RELAXED);
        if (count >= rank)
            return middle_of(bucket) < max ? middle_of(bucket) : max;
    }
    return max;
}

skua_times histogram_summary(struct histogram *histogram)
{
    uint64_t count = count_buckets(histogram, HISTOGRAM_BUCKETS);
    return (skua_times){
        .count = count,
        .total_ns = (int64_t)(LOAD(histogram->total_ns, RELAXED) & INT64_MAX),
        .p50_ns = time_at(histogram, count - count / 2),
        .p99_ns = time_at(histogram, count - count / 100),
        .max_ns = LOAD(histogram->max_ns, RELAXED),
    };
}
