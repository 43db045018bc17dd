#include "os/memory.h"

#include "os/atomics.h"

#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void *memory_lines(size_t size)
{
    size_t whole_lines = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, whole_lines);
    return memory ? memset(memory, 0, whole_lines) : NULL;
}

bool scratch_take(struct scratch *scratch, size_t size)
{
    /* Aligning it by hand lets malloc() reuse the block from one time to the next, which spares the
     * page faults. */
    char *block = malloc(size + CACHE_LINE);
    if (!block)
        return false;
    *scratch = (struct scratch){block + -(uintptr_t)block % CACHE_LINE, block};

    /* A large block is fresh each time, and faulting it in by small pages costs more than the work
     * that is done in it. A kernel that refuses the hint is only slower. */
    size_t head = -(uintptr_t)block % HUGE_PAGE;
    if (size >= 2 * HUGE_PAGE)
        (void)madvise(block + head, (size - head) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return true;
}

size_t scratch_grow(struct scratch *scratch, size_t had, size_t wanted, size_t size)
{
    if (wanted <= had)
        return wanted;
    for (wanted = least(wanted, PTRDIFF_MAX / size); wanted > had; wanted = wanted * 2 / 3)
        if (scratch_take(scratch, wanted * size))
            return wanted;
    return had;
}
