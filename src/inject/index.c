#include "inject/index.h"

#include "os/memory.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static void dispose_index(struct retired *retired)
{
    free(CONTAINER_OF(retired, struct item_index, retired));
}

struct item_index *index_create(size_t capacity)
{
    struct item_index *index = (struct item_index *)memory_lines(index_bytes(capacity));
    if (!index)
        return NULL;
    index->retired.dispose = dispose_index;
    index->capacity = capacity;
    index->buckets = (struct index_bucket *)(void *)&index->entries[capacity];
    return index;
}

struct index_bucket *index_bucket_of(struct item_index *index, struct item item)
{
    uint64_t hash = ((uintptr_t)item.fn * GOLDEN_RATIO + (uintptr_t)item.arg) * GOLDEN_RATIO;
    return &index->buckets[(hash >> 32) % index->capacity];
}

bool index_add(struct item_index *index, struct item item, struct place place)
{
    if (index->count == index->capacity)
        return false;
    struct index_entry *entry = &index->entries[index->count++];
    struct index_bucket *bucket = index_bucket_of(index, item);
    entry->place = place;
    *(bucket->oldest ? bucket->end : &bucket->oldest) = entry;
    bucket->end = &entry->next;
    return true;
}

void index_unlink(struct index_bucket *bucket, struct index_entry **link)
{
    *link = (*link)->next;
    if (!*link)
        bucket->end = link;
}
