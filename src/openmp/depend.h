/* depend.h: the compiler's array of a task's dependences, as accesses.
 *
 * Its short form is: the count, how many are out or inout, and then their addresses and those that
 * are in. Its long form is: 0, the count, how many are out or inout, mutexinoutset and in, their
 * addresses, and then pointers to depend objects. omp_all_memory is a write of the address 0.
 */
#pragma once

#include "openmp/fatal.h"
#include "parallel/keys.h"

/* An omp_depend_t */
struct depend_object {
    void *address;
    uintptr_t kind;
};

static inline skua_access depend_object_access(const struct depend_object *object)
{
    static const unsigned modes[] = {SKUA_READS, SKUA_WRITES, SKUA_WRITES, SKUA_UPDATES,
                                     WRITES_TOGETHER};
    if (object->kind - 1 >= sizeof modes / sizeof *modes)
        fatal("a task's depend object has been destroyed, or was never initialised");
    return (skua_access){object->address, (skua_access_mode)modes[object->kind - 1]};
}

static inline size_t depend_count(void *const *depend)
{
    return (uintptr_t)(depend[0] ? depend[0] : depend[1]);
}

/* Of an array whose count is not 0. */
static inline void depend_translate(void *const *depend, skua_access *accesses)
{
    size_t count = depend_count(depend);
    bool is_long = !depend[0];
    size_t writes_end = (uintptr_t)depend[is_long ? 2 : 1];
    size_t updates_end = is_long ? writes_end + (uintptr_t)depend[3] : writes_end;
    size_t reads_end = is_long ? updates_end + (uintptr_t)depend[4] : count;
    void *const *items = depend + (is_long ? 5 : 2);
    for (size_t i = 0; i < count; i++) {
        skua_access_mode mode = i < writes_end    ? SKUA_WRITES
                                : i < updates_end ? SKUA_UPDATES
                                                  : SKUA_READS;
        accesses[i] =
            i < reads_end ? (skua_access){items[i], mode} : depend_object_access(items[i]);
    }
}
