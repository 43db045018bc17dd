/* target.c: the target constructs, on the host.
 *
 * A target region is a task that becomes an initial thread. Mapped variables are the host's own, so
 * the data constructs move nothing, but those with dependences still order other tasks.
 */
#include "openmp/abi.h"
#include "openmp/device.h"
#include "openmp/fatal.h"
#include "openmp/region.h"
#include "openmp/task.h"

#include <string.h>

/* The compiler's numbers for a construct without a device clause, and for one that is to run on the
 * host. */
#define USE_DEFAULT_DEVICE (-1)
#define USE_HOST (-2)

#define FLAG_NOWAIT 1U

/* The lower byte of a variable's kind. The upper is the logarithm of its alignment. */
#define MAP_FIRSTPRIVATE 12
#define MAP_ATTACH 80

/* A word in the list of a region's clauses. */
#define CLAUSE_VALUE_FOLLOWS 0x80
#define CLAUSE_NAME 0xff7f /* with the kind of device that it is for, or 0 for all */
#define CLAUSE_THREAD_LIMIT 0x200
#define CLAUSE_VALUE_SHIFT 16

static void check_device(int device)
{
    if (device != USE_HOST)
        (void)device_is_host(device == USE_DEFAULT_DEVICE ? icvs_current()->default_device
                                                          : device);
}

/* --- Target regions --- */

/* What the compiler says of a region's variables. */
struct variables {
    size_t count;
    void **addresses;
    const size_t *sizes;
    const uint16_t *kinds;
};

/* It is followed by `count` addresses, `count` links, and the firstprivate values. It is moved
 * before it runs, so pointers into it are only made then. */
struct target_task {
    void (*fn)(void *);
    uint32_t thread_limit;
    size_t count;
    void *addresses[];
};

/* Offsets in the task, or 0. */
struct link {
    size_t value;
    size_t descriptor; /* the value of a Fortran array's, which begins with the data's address */
};

static struct link *links_of(struct target_task *task)
{
    return (struct link *)(task->addresses + task->count);
}

static void run_region(void (*fn)(void *), void **addresses, uint32_t thread_limit)
{
    settings_load();
    struct icvs icvs = settings.initial;
    if (thread_limit > 0)
        icvs.thread_limit = thread_limit;
    region_start_initial(&icvs, 0, 1);
    fn((void *)addresses);
    region_end();
}

static void run_task(void *arg)
{
    struct target_task *task = arg;
    for (size_t i = 0; i < task->count; i++) {
        struct link link = links_of(task)[i];
        if (link.value > 0)
            task->addresses[i] = (char *)task + link.value;
        if (link.descriptor > 0)
            memcpy((char *)task + link.descriptor, (void *)&task->addresses[i], sizeof(void *));
    }
    run_region(task->fn, task->addresses, task->thread_limit);
}

/* An absent optional argument has no address. */
static bool is_copied(struct variables variables, size_t i)
{
    return (uint8_t)variables.kinds[i] == MAP_FIRSTPRIVATE && variables.addresses[i];
}

/* From gcc 13, a firstprivate array is its descriptor, its data, and an attachment that points at
 * the descriptor's place in the list. Returns that place, for the data, or else `count`. */
static size_t descriptor_of(struct variables variables, size_t i)
{
    if (i + 1 == variables.count || (uint8_t)variables.kinds[i + 1] != MAP_ATTACH)
        return variables.count;
    uintptr_t offset = (uintptr_t)variables.addresses[i + 1] - (uintptr_t)variables.addresses;
    return least(offset / sizeof(void *), variables.count);
}

struct extent {
    size_t size;
    size_t alignment;
};

/* Find the room that the values need, and copy them if there is a `task` yet. */
static struct extent lay_out(struct variables variables, struct target_task *task)
{
    struct extent extent = {sizeof *task + variables.count * (sizeof(void *) + sizeof(struct link)),
                            alignof(struct target_task)};
    for (size_t i = 0; i < variables.count; i++) {
        if (task)
            task->addresses[i] = variables.addresses[i];
        if (!is_copied(variables, i))
            continue;
        size_t alignment = (size_t)1 << (variables.kinds[i] >> 8);
        size_t offset = (extent.size + alignment - 1) & -alignment;
        extent.size = offset + variables.sizes[i];
        extent.alignment = alignment > extent.alignment ? alignment : extent.alignment;
        if (task) {
            memcpy((char *)task + offset, variables.addresses[i], variables.sizes[i]);
            size_t descriptor = descriptor_of(variables, i);
            links_of(task)[i] =
                (struct link){offset, descriptor < i ? links_of(task)[descriptor].value : 0};
        }
    }
    return extent;
}

static uint32_t thread_limit_among(const intptr_t *clauses)
{
    while (clauses && *clauses) {
        intptr_t word = *clauses++;
        intptr_t value = word & CLAUSE_VALUE_FOLLOWS ? *clauses++ : word >> CLAUSE_VALUE_SHIFT;
        if ((word & CLAUSE_NAME) == CLAUSE_THREAD_LIMIT && value > 0)
            return (uint32_t)least((size_t)value, INT32_MAX);
    }
    return 0;
}

EXPORTED void GOMP_target_ext(int device, void (*fn)(void *), size_t count, void **addresses,
                              const size_t *sizes, const uint16_t *kinds, unsigned flags,
                              void **depend, const intptr_t *clauses)
{
    check_device(device);
    struct variables variables = {count, addresses, sizes, kinds};
    struct extent extent = lay_out(variables, NULL);
    char *block = lines_or_die(1, extent.size + extent.alignment);
    struct target_task *task = (void *)(block + (-(uintptr_t)block & (extent.alignment - 1)));
    *task = (struct target_task){fn, thread_limit_among(clauses), count};
    lay_out(variables, task);
    tasks_create(run_task, task, extent.size, extent.alignment, depend, flags & FLAG_NOWAIT);
    free(block);
}

/* Before gcc 6 */
EXPORTED void GOMP_target(int device, void (*fn)(void *), const void *unused, size_t count,
                          void **addresses)
{
    (void)unused, (void)count;
    check_device(device);
    run_region(fn, addresses, 0);
}

/* A function has the same address on the only device. */
EXPORTED void *GOMP_target_map_indirect_ptr(void *function)
{
    return function;
}

/* --- Data. Arguments at the end that are not needed are not declared. --- */

static void do_nothing(void *arg)
{
    (void)arg;
}

EXPORTED void GOMP_target_update_ext(int device, size_t count, void **addresses,
                                     const size_t *sizes, const uint16_t *kinds, unsigned flags,
                                     void **depend)
{
    (void)count, (void)addresses, (void)sizes, (void)kinds;
    check_device(device);
    if (depend)
        tasks_create(do_nothing, &flags, 0, 1, depend, flags & FLAG_NOWAIT);
}

EXPORTED_ALIAS(GOMP_target_enter_exit_data, GOMP_target_update_ext);
EXPORTED_ALIAS(GOMP_target_update, check_device);
EXPORTED_ALIAS(GOMP_target_data, check_device);
EXPORTED_ALIAS(GOMP_target_data_ext, check_device);

EXPORTED void GOMP_target_end_data(void)
{
}

/* A program's code for other devices is never loaded. It has the same regions for the host. */
EXPORTED_ALIAS(GOMP_offload_register, do_nothing);
EXPORTED_ALIAS(GOMP_offload_unregister, do_nothing);
EXPORTED_ALIAS(GOMP_offload_register_ver, do_nothing);
EXPORTED_ALIAS(GOMP_offload_unregister_ver, do_nothing);
