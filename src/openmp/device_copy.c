/* device_copy.c: copying between devices, at once or as a task. A run of bytes is a block with one
 * dimension. */
#include "openmp/abi.h"
#include "openmp/device.h"
#include "openmp/fatal.h"
#include "openmp/task.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* In bytes, so that the last dimension's strides are the size of an element. */
struct dimension {
    size_t count;
    size_t to_stride;
    size_t from_stride;
};

struct copy {
    char *to;
    const char *from;
    size_t rank;
    struct dimension dimensions[];
};

/* One side of a copy, as the program describes it. */
struct array {
    const void *base;
    const size_t *offsets;
    const size_t *extents;
    int device;
};

static void copy_block(char *to, const char *from, const struct dimension *dimension, size_t rank)
{
    if (rank == 1)
        memmove(to, from, dimension->count * dimension->to_stride);
    for (size_t i = 0; rank > 1 && i < dimension->count; i++)
        copy_block(to + i * dimension->to_stride, from + i * dimension->from_stride, dimension + 1,
                   rank - 1);
}

static void run_copy(void *arg)
{
    const struct copy *copy = arg;
    copy_block(copy->to, copy->from, copy->dimensions, copy->rank);
}

/* Whether the block lies within the array, and that within the address space. The outermost extent
 * is not needed, and programs do get it wrong. */
static bool fits(struct array array, size_t element_size, int rank, const size_t *volume)
{
    size_t bytes = element_size;
    for (int i = rank - 1; i >= 0; i--) {
        size_t end;
        if (__builtin_add_overflow(array.offsets[i], volume[i], &end) ||
            (i > 0 && end > array.extents[i]) ||
            __builtin_mul_overflow(bytes, i > 0 ? array.extents[i] : end, &bytes))
            return false;
    }
    return true;
}

/* In the compiler's longer form, whose last entries are depend objects. To be freed. */
static void **depend_on_objects(size_t count, void *(*objects)[2])
{
    enum {
        HEAD = 5 /* 0, the total, and how many are out, mutexinoutset and in */
    };
    void **depend = lines_or_die(HEAD + count, sizeof *depend);
    depend[1] = (void *)count;
    for (size_t i = 0; i < count; i++)
        depend[HEAD + i] = (void *)objects[i];
    return depend;
}

struct timing {
    bool is_task;
    int dependences;
    void *objects;
};

static int copy_between(struct array to, struct array from, size_t element_size, int rank,
                        const size_t *volume, struct timing timing)
{
    if (!device_is_host(to.device) || !device_is_host(from.device) || rank < 1 ||
        timing.dependences < 0 || !fits(to, element_size, rank, volume) ||
        !fits(from, element_size, rank, volume))
        return EINVAL;
    if (!to.base || !from.base)
        return rank == 1 && volume[0] == 0 ? 0 : EINVAL;
    size_t size = sizeof(struct copy) + (size_t)rank * sizeof(struct dimension);
    struct copy *copy = malloc(size);
    if (!copy)
        return ENOMEM;
    *copy = (struct copy){(char *)(uintptr_t)to.base, from.base, (size_t)rank};
    struct dimension next = {0, element_size, element_size};
    for (int i = rank - 1; i >= 0; i--) {
        next.count = volume[i];
        copy->dimensions[i] = next;
        copy->to += to.offsets[i] * next.to_stride;
        copy->from += from.offsets[i] * next.from_stride;
        next.to_stride *= to.extents[i];
        next.from_stride *= from.extents[i];
    }
    void **depend = timing.dependences > 0
                        ? depend_on_objects((size_t)timing.dependences, timing.objects)
                        : NULL;
    if (timing.is_task)
        tasks_create(run_copy, copy, size, alignof(struct copy), depend, true);
    else
        run_copy(copy);
    free((void *)depend);
    free(copy);
    return 0;
}

static int copy_bytes(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device, struct timing timing)
{
    return copy_between((struct array){to, &to_offset, &size, to_device},
                        (struct array){from, &from_offset, &size, from_device}, 1, 1, &size,
                        timing);
}

/* With neither array, it tells how many dimensions there may be. */
static int copy_rect(struct array to, struct array from, size_t element_size, int rank,
                     const size_t *volume, struct timing timing)
{
    if (!to.base && !from.base)
        return device_is_host(to.device) && device_is_host(from.device) ? INT_MAX : 0;
    return copy_between(to, from, element_size, rank, volume, timing);
}

EXPORTED int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset,
                               size_t from_offset, int to_device, int from_device)
{
    return copy_bytes(to, from, size, to_offset, from_offset, to_device, from_device,
                      (struct timing){0});
}

EXPORTED int omp_target_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
                                     size_t from_offset, int to_device, int from_device,
                                     int dependences, void *objects)
{
    return copy_bytes(to, from, size, to_offset, from_offset, to_device, from_device,
                      (struct timing){true, dependences, objects});
}

EXPORTED int omp_target_memcpy_rect(void *to, const void *from, size_t element_size, int rank,
                                    const size_t *volume, const size_t *to_offsets,
                                    const size_t *from_offsets, const size_t *to_extents,
                                    const size_t *from_extents, int to_device, int from_device)
{
    return copy_rect((struct array){to, to_offsets, to_extents, to_device},
                     (struct array){from, from_offsets, from_extents, from_device}, element_size,
                     rank, volume, (struct timing){0});
}

EXPORTED int omp_target_memcpy_rect_async(void *to, const void *from, size_t element_size, int rank,
                                          const size_t *volume, const size_t *to_offsets,
                                          const size_t *from_offsets, const size_t *to_extents,
                                          const size_t *from_extents, int to_device,
                                          int from_device, int dependences, void *objects)
{
    return copy_rect((struct array){to, to_offsets, to_extents, to_device},
                     (struct array){from, from_offsets, from_extents, from_device}, element_size,
                     rank, volume, (struct timing){true, dependences, objects});
}
