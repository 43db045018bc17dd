/* index.h: the places of a queue's items by their value, so that many searches need only one walk.
 *
 * It is a hash table whose buckets keep the order of the queue. Nothing tells it when an item
 * leaves, so its user must check each place, and unlink the stale ones.
 */
#pragma once

#include "inject/ring.h"

struct index_entry {
    struct place place;
    struct index_entry *next;
};

struct index_bucket {
    struct index_entry *oldest;
    struct index_entry **end; /* the link that is NULL, unless the bucket is empty */
};

struct item_index {
    struct retired retired;
    struct place end; /* it covers everything before this */
    size_t count;
    size_t capacity;
    struct index_bucket *buckets;
    struct index_entry entries[];
};

static inline size_t index_bytes(size_t capacity)
{
    return sizeof(struct item_index) +
           capacity * (sizeof(struct index_entry) + sizeof(struct index_bucket));
}

/* For `capacity` additions, at least one. NULL if memory has run out. */
struct item_index *index_create(size_t capacity);

/* False if it is full. */
bool index_add(struct item_index *index, struct item item, struct place place);

struct index_bucket *index_bucket_of(struct item_index *index, struct item item);

/* Take out the entry that `link` points to. */
void index_unlink(struct index_bucket *bucket, struct index_entry **link);
