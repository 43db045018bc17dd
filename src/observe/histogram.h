/* histogram.h: a distribution of times, in eight buckets for each power of two.
 *
 * One thread writes it, and any may read it. relaxed throughout: it orders nothing.
 */
#pragma once

#include "os/atomics.h"

#include <skua/stats.h>

/* The last bucket begins at three days, and has no end. */
#define HISTOGRAM_BUCKETS 368

/* Empty when zeroed. */
struct histogram {
    ATOMIC(uint64_t) total_ns;
    ATOMIC(int64_t) max_ns;
    ATOMIC(uint64_t) buckets[HISTOGRAM_BUCKETS];
};

/* A negative time counts as 0. */
void histogram_record(struct histogram *histogram, int64_t ns);

void histogram_add(struct histogram *sum, struct histogram *part);

/* How many times were shorter than `ns`, a power of two. */
uint64_t histogram_count_below(struct histogram *histogram, int64_t ns);

skua_times histogram_summary(struct histogram *histogram);
