#include "openmp/task_reduction.h"

#include "openmp/abi.h"
#include "openmp/fatal.h"
#include "openmp/region.h"
#include "openmp/taskgroup.h"

/* Zeroed, for free(). The copies begin `offset` bytes in, which is 0 or the alignment. */
static void *allocate(const struct reductions *reductions, size_t members, size_t offset)
{
    size_t alignment = reductions->alignment > CACHE_LINE ? reductions->alignment : CACHE_LINE;
    size_t size = offset + members * reductions->bytes_per_member;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, size) != 0)
        fatal("out of memory, for %zu bytes of task reductions", size);
    return memset(memory, 0, size);
}

void reductions_register(struct member *member, struct reductions *reductions)
{
    reductions->copies = allocate(reductions, member->size, 0);
    taskgroup_innermost(member)->reductions = reductions;
}

EXPORTED void GOMP_taskgroup_reduction_register(struct reductions *reductions)
{
    reductions_register(member_current(), reductions);
}

EXPORTED void GOMP_taskgroup_reduction_unregister(struct reductions *reductions)
{
    free(reductions->copies);
}

/* `data` begins with a pointer to the array. Returns the size of the team. */
EXPORTED unsigned GOMP_parallel_reductions(void (*fn)(void *), void *data, unsigned num_threads,
                                           unsigned flags)
{
    struct reductions *reductions = *(struct reductions **)data;
    struct region *region = region_prepare(num_threads, flags);
    unsigned size = region->facts.size;
    reductions->copies = allocate(reductions, size, 0);
    region->tasks.reductions = reductions;
    region_run(region, fn, data);
    region->tasks.reductions = NULL;
    return size;
}

/* --- Finding a task's copies --- */

/* The variable that lies at `address`, or of which some member's copy does. NULL if none does. */
static const struct reduced *find(const struct reductions *reductions, size_t members,
                                  const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)reductions->copies;
    bool is_copy = offset < members * reductions->bytes_per_member;
    if (is_copy)
        offset %= reductions->bytes_per_member;
    for (size_t i = 0; i < reductions->count; i++) {
        const struct reduced *variable = &reductions->variables[i];
        if (is_copy ? variable->offset == offset : variable->original == address)
            return variable;
    }
    return NULL;
}

/* Replace `*address` with that of this member's copy, and return that of the original. */
static void *remap(const struct member *member, void **address)
{
    for (struct taskgroup *group = taskgroup_innermost(member);; group = taskgroup_outer(group)) {
        const struct reductions *reductions =
            group ? group->reductions : member->region->tasks.reductions;
        const struct reduced *found = reductions ? find(reductions, member->size, *address) : NULL;
        if (found) {
            *address =
                reductions->copies + member->index * reductions->bytes_per_member + found->offset;
            return found->original;
        }
        if (!group)
            fatal("in_reduction names %p, which no construct around the task reduces", *address);
    }
}

/* The originals of the first few are wanted too, after all the copies. */
EXPORTED void GOMP_task_reduction_remap(size_t count, size_t originals, void **addresses)
{
    struct member *member = member_current();
    for (size_t i = 0; i < count; i++) {
        void *original = remap(member, &addresses[i]);
        if (i < originals)
            addresses[count + i] = original;
    }
}

/* --- Worksharing constructs ---
 *
 * Each member has an array and a taskgroup of its own, and the first to come makes the copies. They
 * form a list, as the members of a cancelled region may be any number of constructs apart.
 */

void tasks_begin_workshare_reductions(struct member *member, uintptr_t *array)
{
    struct reductions *reductions = (struct reductions *)(void *)array;
    struct member_tasks *tasks = &member->tasks;
    size_t offset = reductions->alignment > CACHE_LINE ? reductions->alignment : CACHE_LINE;
    ATOMIC(struct shared_copies *) *link =
        tasks->copies ? &tasks->copies->next : &member->region->tasks.copies;
    /* acquire and acq_rel: pair with each other, for the zeroes. */
    struct shared_copies *copies = LOAD(*link, ACQUIRE);
    if (!copies) {
        struct shared_copies *made = allocate(reductions, member->size, offset);
        if (CAS(*link, copies, made, ACQ_REL))
            copies = made;
        else
            free(made);
    }
    tasks->copies = copies;
    reductions->copies = (char *)copies + offset;
    struct taskgroup *group = taskgroup_begin(member);
    group->reductions = reductions;
    group->is_for_workshare = true;
}

/* relaxed, here and below: a barrier has ordered the links up to the member's own. */
static void end_innermost_copies(struct member *member)
{
    struct shared_copies *copies = LOAD(member->region->tasks.copies, RELAXED);
    struct shared_copies *innermost = copies;
    while (copies != member->tasks.copies) {
        copies = LOAD(copies->next, RELAXED);
        innermost = copies->has_ended ? innermost : copies;
    }
    innermost->has_ended = true;
}

/* Member 0 has combined the copies, and the barrier shows the others its result. */
EXPORTED void GOMP_workshare_task_reduction_unregister(bool is_cancelled)
{
    struct member *member = this_member;
    taskgroup_end(member);
    if (is_cancelled || region_barrier(member) || member->index != 0)
        return;
    end_innermost_copies(member);
    tasks_free_copies(member->region, member->tasks.copies);
}
