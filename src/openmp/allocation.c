/* allocation.c: memory from OpenMP's allocators. Every memory space is the C library's heap. */
#include "openmp/allocator.h"
#include "openmp/fatal.h"
#include "openmp/member.h"
#include "openmp/routines.h"
#include "os/pinned_memory.h"

#include <string.h>

/* Just before the caller's bytes. */
struct header {
    alignas(max_align_t) void *block;
    size_t block_size;
    size_t size; /* that was asked for, and that the pool is charged */
    struct allocator *allocator;
};

struct request {
    size_t alignment;
    size_t size;
    bool is_zeroed;
    const struct header *replaced; /* by omp_realloc(), or NULL */
};

static struct allocator predefined = {1, NO_POOL, .fallback = FALL_BACK_TO_NULL};

static struct allocator *allocator_of(uintptr_t handle)
{
    if (handle == NULL_ALLOCATOR)
        handle = omp_get_default_allocator();
    return handle <= LAST_PREDEFINED_ALLOCATOR ? &predefined : (struct allocator *)handle;
}

void omp_set_default_allocator(uintptr_t handle)
{
    icvs_current()->allocator = handle == NULL_ALLOCATOR ? DEFAULT_ALLOCATOR : handle;
}

uintptr_t omp_get_default_allocator(void)
{
    return icvs_current()->allocator;
}

/* `credit` is about to be given back, so it does not count against the pool. */
static bool charge(struct allocator *allocator, size_t size, size_t credit)
{
    if (allocator->pool_size == NO_POOL)
        return true;
    size_t used = LOAD(allocator->used, RELAXED);
    do
        if (size > allocator->pool_size || used - credit > allocator->pool_size - size)
            return false;
    while (!CAS(allocator->used, used, used + size, RELAXED));
    return true;
}

static void refund(struct allocator *allocator, size_t size)
{
    if (allocator->pool_size != NO_POOL)
        FETCH_SUB(allocator->used, size, RELAXED);
}

static void *take_block(const struct allocator *allocator, size_t size, bool is_zeroed)
{
    if (allocator->is_pinned)
        return pinned_memory_take(size);
    return is_zeroed ? calloc(1, size) : malloc(size);
}

static void *take(struct allocator *allocator, struct request request)
{
    size_t slack = request.alignment - least(request.alignment, alignof(struct header));
    size_t block_size;
    bool is_renewal = request.replaced && request.replaced->allocator == allocator;
    if (__builtin_add_overflow(request.size, sizeof(struct header) + slack, &block_size) ||
        block_size > PTRDIFF_MAX ||
        !charge(allocator, request.size, is_renewal ? request.replaced->size : 0))
        return NULL;
    char *block = take_block(allocator, block_size, request.is_zeroed);
    if (!block) {
        refund(allocator, request.size);
        return NULL;
    }
    void *memory = block + sizeof(struct header);
    memory = (char *)memory + (-(uintptr_t)memory & (request.alignment - 1));
    ((struct header *)memory)[-1] = (struct header){block, block_size, request.size, allocator};
    return memory;
}

/* A fallback keeps the alignment of the allocators before it. */
static void *allocate(struct allocator *allocator, struct request request)
{
    if (request.size == 0 || !is_power_of_two(request.alignment))
        return NULL;
    if (request.alignment < allocator->alignment)
        request.alignment = allocator->alignment;
    void *memory = take(allocator, request);
    if (memory || allocator->fallback == FALL_BACK_TO_NULL)
        return memory;
    if (allocator->fallback == FALL_BACK_TO_ABORT)
        fatal("out of memory, for %zu bytes from an allocator that aborts", request.size);
    bool has_own = allocator->fallback == FALL_BACK_TO_ALLOCATOR;
    return allocate(has_own ? allocator_of(allocator->fallback_allocator) : &predefined, request);
}

EXPORTED void *omp_aligned_alloc(size_t alignment, size_t size, uintptr_t handle)
{
    return allocate(allocator_of(handle), (struct request){alignment, size, false, NULL});
}

EXPORTED void *omp_alloc(size_t size, uintptr_t handle)
{
    return omp_aligned_alloc(1, size, handle);
}

EXPORTED void *omp_aligned_calloc(size_t alignment, size_t count, size_t size, uintptr_t handle)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX; /* which fails, in the way that the allocator has chosen */
    return allocate(allocator_of(handle), (struct request){alignment, total, true, NULL});
}

EXPORTED void *omp_calloc(size_t count, size_t size, uintptr_t handle)
{
    return omp_aligned_calloc(1, count, size, handle);
}

EXPORTED void omp_free(void *memory, uintptr_t handle)
{
    (void)handle;
    if (!memory)
        return;
    struct header header = ((struct header *)memory)[-1];
    refund(header.allocator, header.size);
    if (header.allocator->is_pinned)
        pinned_memory_free(header.block, header.block_size);
    else
        free(header.block);
}

EXPORTED void *omp_realloc(void *memory, size_t size, uintptr_t handle, uintptr_t old_handle)
{
    if (!memory)
        return omp_alloc(size, handle);
    const struct header *old = (struct header *)memory - 1;
    struct allocator *allocator = handle == NULL_ALLOCATOR ? old->allocator : allocator_of(handle);
    void *moved = allocate(allocator, (struct request){1, size, false, old});
    if (moved)
        memcpy(moved, memory, least(size, old->size));
    if (moved || size == 0)
        omp_free(memory, old_handle);
    return moved;
}

/* For the allocate clause and directive, which cannot fail. */
EXPORTED void *GOMP_alloc(size_t alignment, size_t size, uintptr_t handle)
{
    void *memory = omp_aligned_alloc(alignment, size, handle);
    if (!memory && size > 0)
        fatal("out of memory, for a variable of %zu bytes with an allocate clause", size);
    return memory;
}

EXPORTED void GOMP_free(void *memory, uintptr_t handle)
{
    omp_free(memory, handle);
}
