/* heap.h: things by due time, and then by arrival. Any of them can be removed in O(log n). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOT_IN_HEAP SIZE_MAX

struct heap_entry {
    int64_t due;
    uint64_t arrival;
    size_t *position; /* in the thing itself, and kept up to date */
};

/* Empty when zeroed. The earliest is entries[0]. */
struct heap {
    struct heap_entry *entries;
    size_t count;
    size_t capacity;
    uint64_t arrivals;
};

/* Grow or shrink to suit `count` entries. False if it had to grow and could not. */
bool heap_reserve(struct heap *heap, size_t count);

void heap_insert(struct heap *heap, size_t *position, int64_t due);

void heap_remove(struct heap *heap, size_t *position);
