/* pinned_memory.h: memory that is never paged out. It has whole pages, as locks do not nest. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>

/* Zeroed, or NULL if memory or `ulimit -l` has run out. */
static inline void *pinned_memory_take(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (mlock(memory, size) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

static inline void pinned_memory_free(void *memory, size_t size)
{
    munmap(memory, size);
}
