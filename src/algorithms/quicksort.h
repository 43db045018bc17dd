/* quicksort.h: sorting numbers in place, with vectors where there are any.
 *
 * A long range is partitioned in chunks, if it is the share of more than one thread. Then the
 * words that lie on the wrong side of the boundary are exchanged, also in parallel.
 *
 * Each pivot leaves words on both sides, and a range that seems to hold one value is only read. If
 * the recursion grows too deep, pivots halve the range of the values instead, which they can do at
 * most once for each bit. So no input takes more than O(n log n) time.
 */
#pragma once

#include "algorithms/word_kernels.h"

/* Sort unsigned words on this thread alone. */
void quicksort_words(const struct word_kernels *kernels, char *words, size_t count);

/* Sort keys that are whole elements, in a pool of that many threads. */
void quicksort_keys(const struct sort_key *key, char *keys, size_t count, size_t threads);
