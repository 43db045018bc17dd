/* radix_sort.h: a stable sort of records, by the most significant digit first.
 *
 * A pass deals the records out to buckets in the other of two arrays. Blocks count their digits in
 * parallel, and then each writes to places of its own. A bucket that fits in the cache goes to
 * tag_sort(), and any other gets a further pass.
 *
 * The digits divide the range of a sample, so bits in which the keys agree cost nothing, and a few
 * outliers, which get a bucket at each end, do not crowd the rest together. Those two buckets go
 * by their exact range, so every second pass at the least uses up a digit. If most of the sample
 * lies near the bottom of its range, one pass takes its digits from a log scale instead.
 */
#pragma once

#include "algorithms/merge_sort.h"
#include "algorithms/sort_key.h"

/* Whatever there is no memory for is sorted by `order`, which must agree with `key`. */
void radix_sort(const struct sort_key *key, const struct order *order, char *items, size_t count,
                size_t threads);
