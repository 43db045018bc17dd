/* heap.c: an allocator whose addresses repeat, since the library hashes them and seeds from them.
 *
 * It shares lines as glibc's does. Each thread carves blocks from an arena of its own, side by side
 * and with a word between them. It keeps a few of those that it frees, and sends the rest home.
 * Only this program's calls come here, by the linker's --wrap, so no shared library can shift it.
 */
#include "heap.h"

#include "coherence.h"
#include "cores.h"
#include "libc.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>

#define HEAP_BASE ((uintptr_t)0x300000000000)
#define ARENA_BYTES ((size_t)256 << 20)

enum {
    GRANULE = 16,
    SMALL_CLASSES = 64, /* these are a granule apart, and the rest double */
    CLASSES = SMALL_CLASSES + 17,
    KEPT_BLOCKS = 7
};

/* Just before the memory that the caller is given. */
struct header {
    uint32_t size_class;
    uint32_t padding; /* from the start of the block, for alignment */
};

struct list {
    void *first;
    unsigned length;
};

static struct arena {
    alignas(64) size_t used;
    struct list sent_home[CLASSES];
    struct list kept[CLASSES];
} arenas[MAX_CORES];

static char *heap;

void *__real_malloc(size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);

void heap_open(void)
{
    heap = map_repeatably(HEAP_BASE, MAX_CORES * ARENA_BYTES);
}

static bool is_ours(const void *memory)
{
    return heap && (uintptr_t)memory - (uintptr_t)heap < MAX_CORES * ARENA_BYTES;
}

/* With the header of the block that follows. */
static size_t block_bytes(uint32_t size_class)
{
    if (size_class <= SMALL_CLASSES)
        return (size_t)size_class * GRANULE;
    return (size_t)SMALL_CLASSES * GRANULE << (size_class - SMALL_CLASSES);
}

static void push(struct list *list, void *block)
{
    *(void **)block = list->first;
    *list = (struct list){block, list->length + 1};
}

static void *pop(struct list *list)
{
    void *block = list->first;
    *list = (struct list){*(void **)block, list->length - 1};
    return block;
}

static char *take_block(uint32_t size_class, const void *site)
{
    struct arena *arena = &arenas[this_core->number];
    if (arena->kept[size_class].first)
        return pop(&arena->kept[size_class]);
    access_atomic(arena, LOCKED, site);
    if (arena->sent_home[size_class].first)
        return pop(&arena->sent_home[size_class]);
    if (GRANULE + arena->used + block_bytes(size_class) > ARENA_BYTES)
        return NULL;
    char *block = heap + this_core->number * ARENA_BYTES + GRANULE + arena->used;
    arena->used += block_bytes(size_class);
    return block;
}

static void *allocate_aligned(size_t alignment, size_t size, const void *site)
{
    if (!heap)
        return alignment > GRANULE ? __real_aligned_alloc(alignment, size) : __real_malloc(size);
    this_core->now += ALLOCATOR_NS;
    size_t needed = size + sizeof(struct header) + (alignment > GRANULE ? alignment - GRANULE : 0);
    uint32_t size_class = 2;
    while (size_class < CLASSES && block_bytes(size_class) < needed)
        size_class++;
    char *block = size < ARENA_BYTES && size_class < CLASSES ? take_block(size_class, site) : NULL;
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    access_plain(block, READ, site); /* the link to the next free block */
    uint32_t padding = (uint32_t)(-(uintptr_t)block % alignment);
    ((struct header *)(block + padding))[-1] = (struct header){size_class, padding};
    return block + padding;
}

static void release(void *memory, const void *site)
{
    if (!is_ours(memory)) {
        __real_free(memory);
        return;
    }
    this_core->now += ALLOCATOR_NS;
    struct header header = ((struct header *)memory)[-1];
    char *block = (char *)memory - header.padding;
    access_plain(block, WRITE, site);
    struct list *list = &arenas[this_core->number].kept[header.size_class];
    if (list->length == KEPT_BLOCKS || header.size_class > SMALL_CLASSES) {
        struct arena *home = &arenas[(size_t)(block - heap) / ARENA_BYTES];
        access_atomic(home, LOCKED, site);
        list = &home->sent_home[header.size_class];
    }
    push(list, block);
}

static void *reallocate(void *memory, size_t size, const void *site)
{
    if (memory && !is_ours(memory))
        return __real_realloc(memory, size);
    void *moved = allocate_aligned(GRANULE, size, site);
    if (moved && memory) {
        struct header header = ((struct header *)memory)[-1];
        size_t old_size = block_bytes(header.size_class) - header.padding - sizeof header;
        memcpy(moved, memory, old_size < size ? old_size : size);
        release(memory, site);
    }
    return moved;
}

static size_t saturating_product(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

void *__wrap_malloc(size_t size)
{
    return allocate_aligned(GRANULE, size, CALLER);
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t bytes = saturating_product(count, size);
    void *memory = allocate_aligned(GRANULE, bytes, CALLER);
    if (!memory)
        return NULL;
    access_range(memory, bytes, WRITE, CALLER);
    return memset(memory, 0, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, CALLER);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = allocate_aligned(alignment, size, CALLER);
    return *memory ? 0 : ENOMEM;
}

void *__wrap_realloc(void *memory, size_t size)
{
    return reallocate(memory, size, CALLER);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return reallocate(memory, saturating_product(count, size), CALLER);
}

void __wrap_free(void *memory)
{
    release(memory, CALLER);
}
