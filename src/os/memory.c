#include "os/memory.h"

#include "os/atomics.h"

#include <string.h>

void *memory_lines(size_t size)
{
    size_t whole_lines = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, whole_lines);
    return memory ? memset(memory, 0, whole_lines) : NULL;
}
