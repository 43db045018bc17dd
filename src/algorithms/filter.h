/* filter.h: stable filter and partition.
 *
 * The array is taken a stripe at a time, so that it is read from memory only once. A stripe is one
 * scan: the fold marks and counts the elements of a block, and the write packs them at the place
 * that the counts before it give. If a stripe is too short to pay for that, only the marking is a
 * loop, since a test may be costly, and the caller packs it all.
 *
 * In place, the fold also copies its block aside, and the write packs the copy. A block is written
 * only once all before it have been folded, and no further than its own end, so nothing is
 * overwritten before it has been tested and copied. A partition packs the others into a second
 * array as it goes, and moves them back at the end.
 */
#pragma once

#include "sched/sched.h"

struct filter_spec {
    const char *in;
    size_t count;
    size_t size;
    char *out; /* for a partition, `in` */
    void (*test)(size_t begin, size_t end, bool *keep, void *arg);
    void *arg;
};

/* Both return the count of elements that passed. `sched` may be NULL. */
size_t filter_run(struct sched *sched, const struct filter_spec *spec);
size_t partition_run(struct sched *sched, const struct filter_spec *spec);
