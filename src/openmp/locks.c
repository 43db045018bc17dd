/* locks.c: the lock routines, for C and Fortran, and for OpenMP 2.5 as well as 3.0.
 *
 * A simple lock is the same in all four. A nest lock lies in the caller's 16 bytes in today's C.
 * The other three have only 8, which hold a pointer to it. In 2.5 a thread owns it, not a task.
 */
#include "openmp/abi.h"
#include "openmp/fatal.h"
#include "openmp/member.h"
#include "sync/word_lock.h"

#include <string.h>

/* --- Simple locks --- */

static void simple_init(struct word_lock *lock)
{
    *lock = (struct word_lock){0};
}

static void simple_destroy(struct word_lock *lock)
{
    (void)lock;
}

static void simple_set(struct word_lock *lock)
{
    word_lock_acquire(lock);
}

static void simple_unset(struct word_lock *lock)
{
    word_lock_release(lock);
}

/* It looks first, as callers try in a loop. relaxed: a refusal promises nothing. */
static int simple_test(struct word_lock *lock)
{
    return !LOAD(lock->is_held, RELAXED) && word_lock_try(lock);
}

/* --- Nest locks --- */

struct nest_lock {
    struct word_lock lock;
    int depth;                  /* the owner's */
    ATOMIC(const void *) owner; /* relaxed: only the owner can find itself here */
};

_Static_assert(sizeof(struct word_lock) == 4 && sizeof(struct nest_lock) == 8 + sizeof(void *),
               "the sizes of <omp.h>");

/* Returns the new depth, or 0 if it would have to wait and may not. */
static inline int enter(struct nest_lock *nest, const void *owner, bool may_wait)
{
    if (LOAD(nest->owner, RELAXED) != owner) {
        if (may_wait)
            word_lock_acquire(&nest->lock);
        else if (!simple_test(&nest->lock))
            return 0;
        STORE(nest->owner, owner, RELAXED);
    }
    return ++nest->depth;
}

static void nest_init(struct nest_lock *nest)
{
    *nest = (struct nest_lock){0};
}

static void nest_destroy(struct nest_lock *nest)
{
    (void)nest;
}

static void nest_set(struct nest_lock *nest)
{
    enter(nest, member_current()->task, true);
}

static void nest_unset(struct nest_lock *nest)
{
    if (--nest->depth == 0) {
        STORE(nest->owner, NULL, RELAXED);
        word_lock_release(&nest->lock);
    }
}

static int nest_test(struct nest_lock *nest)
{
    return enter(nest, member_current()->task, false);
}

/* --- Nest locks on the heap. The box may be aligned to only 4 bytes. --- */

static struct nest_lock *unbox(const void *box)
{
    void *nest;
    memcpy((void *)&nest, box, sizeof nest);
    return nest;
}

static void boxed_init(void *box)
{
    void *nest = lines_or_die(1, sizeof(struct nest_lock));
    memcpy(box, (void *)&nest, sizeof nest);
}

static void boxed_destroy(void *box)
{
    free(unbox(box));
    memset(box, 0, sizeof(void *));
}

static void boxed_set(void *box)
{
    nest_set(unbox(box));
}

static void boxed_unset(void *box)
{
    nest_unset(unbox(box));
}

static int boxed_test(void *box)
{
    return nest_test(unbox(box));
}

/* The address of any thread-local variable stands for the thread. */
static void threads_set(void *box)
{
    enter(unbox(box), (const void *)&this_member, true);
}

static int threads_test(void *box)
{
    return enter(unbox(box), (const void *)&this_member, false);
}

/* --- Their names --- */

/* `at` is @@ for the version that new programs get. The version script hides the alias itself. */
#define VERSIONED(function, name, at, version, tag) \
    EXPORTED_ALIAS(name##_##tag, function);         \
    __asm__(".symver " #name "_" #tag ", " #name at version);

#define BOTH_VERSIONS(name, old, new)        \
    VERSIONED(old, name, "@", "OMP_1.0", v1) \
    VERSIONED(new, name, "@@", "OMP_3.0", v3)

#define ROUTINES(verb, old_nest)                                    \
    BOTH_VERSIONS(omp_##verb##_lock, simple_##verb, simple_##verb)  \
    BOTH_VERSIONS(omp_##verb##_lock_, simple_##verb, simple_##verb) \
    BOTH_VERSIONS(omp_##verb##_nest_lock, old_nest, nest_##verb)    \
    BOTH_VERSIONS(omp_##verb##_nest_lock_, old_nest, boxed_##verb)

ROUTINES(init, boxed_init)
ROUTINES(destroy, boxed_destroy)
ROUTINES(set, threads_set)
ROUTINES(unset, boxed_unset)
ROUTINES(test, threads_test)
