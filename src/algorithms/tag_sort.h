/* tag_sort.h: sorting records that fit in the cache, by way of a tag for each.
 *
 * A tag is one word: the leading bits in which the keys differ, and then the record's index. So
 * tags are distinct, their order is stable, and vectors can sort them. Those that tie in their
 * leading bits are tagged again with the next ones. Each record is then moved once.
 */
#pragma once

#include "algorithms/sort_key.h"

#define MOST_TAGS ((size_t)1 << 15)

/* Sort at least one record into `to`, which does not overlap them. False, having done nothing, if
 * there is no memory. */
bool tag_sort(const struct sort_key *key, size_t size, const char *from, char *to, size_t count);
