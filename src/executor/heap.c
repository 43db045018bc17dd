#include "executor/heap.h"

#include <stdlib.h>

#define MIN_CAPACITY 16

bool heap_reserve(struct heap *heap, size_t count)
{
    bool fits = count <= heap->capacity;
    if (fits && (count >= heap->capacity / 4 || count < MIN_CAPACITY / 2))
        return true;
    size_t capacity = count * 2 > MIN_CAPACITY ? count * 2 : MIN_CAPACITY;
    struct heap_entry *entries = reallocarray(heap->entries, capacity, sizeof *entries);
    if (!entries)
        return fits;
    heap->entries = entries;
    heap->capacity = capacity;
    return true;
}

static bool is_earlier(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->due != b->due ? a->due < b->due : a->arrival < b->arrival;
}

static void put(struct heap *heap, size_t position, struct heap_entry entry)
{
    heap->entries[position] = entry;
    *entry.position = position;
}

/* Fill the gap at `gap` with `entry`, moving the gap up or down to where that belongs. */
static void fill(struct heap *heap, size_t gap, struct heap_entry entry)
{
    for (; gap > 0 && is_earlier(&entry, &heap->entries[(gap - 1) / 2]); gap = (gap - 1) / 2)
        put(heap, gap, heap->entries[(gap - 1) / 2]);
    for (size_t child; (child = 2 * gap + 1) < heap->count; gap = child) {
        if (child + 1 < heap->count && is_earlier(&heap->entries[child + 1], &heap->entries[child]))
            child++;
        if (!is_earlier(&heap->entries[child], &entry))
            break;
        put(heap, gap, heap->entries[child]);
    }
    put(heap, gap, entry);
}

void heap_insert(struct heap *heap, size_t *position, int64_t due)
{
    size_t gap = heap->count++;
    fill(heap, gap, (struct heap_entry){due, heap->arrivals++, position});
}

void heap_remove(struct heap *heap, size_t *position)
{
    size_t gap = *position;
    if (gap != --heap->count)
        fill(heap, gap, heap->entries[heap->count]);
    *position = NOT_IN_HEAP;
}
