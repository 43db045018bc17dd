/* member.h: where a thread stands in OpenMP: as which member of which region, and in which task.
 *
 * A thread outside any parallel region is the only member of an initial region, which is made when
 * it is first needed. Each member keeps the record of the last region that it has led, with its
 * gang, so the same threads come again.
 *
 * A region's fields are written by its leader before the start, and only when they change. So a
 * member finds them in its cache.
 */
#pragma once

#include "openmp/binding_record.h"
#include "openmp/task_record.h"
#include "openmp/workshare_record.h"
#include "os/thread_local.h"
#include "parallel/gangs/gang.h"

/* An initial thread and all that it has started, which a thread limit applies to. */
struct contention_group {
    ATOMIC(uint32_t) other_threads; /* counted only under a limit, or for dynamic sizes */
    uint32_t team_num;
    uint32_t num_teams;
};

/* What all members know of a region. */
struct region_facts {
    struct member *parent; /* which leads it; NULL for a thread's own initial region */
    struct contention_group *contention;
    uint32_t size;
    uint32_t level; /* 0 for an initial region */
    uint32_t active_level;
    uint32_t proc_bind; /* the clause's omp_proc_bind_t, or else the ICV's */
    struct icvs icvs;   /* of its implicit tasks, at first */
};

struct region {
    CACHE_ALIGNED struct region_facts facts;
    struct member **members;
    struct gang *gang; /* NULL if its size is 1 */
    ATOMIC(bool) is_cancelled;

    /* Used only if cancellation is on */
    CACHE_ALIGNED ATOMIC(uint32_t) finished; /* members */
    ATOMIC(uint64_t) last_barrier;           /* its number, once all have finished; or 0 */

    struct region_workshares workshares;
    struct region_tasks tasks;

    /* The leader's */
    CACHE_ALIGNED size_t capacity; /* of `members` */
    struct gang *kept_gang;
    struct contention_group own_contention;
};

/* Its own thread's, unless its parts say otherwise. */
struct member {
    CACHE_ALIGNED struct region *region; /* constant, as is the next */
    uint32_t index;
    uint32_t size;              /* of its region */
    struct task *task;          /* that it is running */
    struct gang_member *thread; /* NULL if it is alone */
    struct region *led;
    uint64_t barriers;  /* passed in this region, if cancellation is on */
    int64_t span_start; /* of its part, in a timeline */
    uintptr_t span_subject;
    struct task implicit;
    struct member_workshares workshares;
    struct member_tasks tasks;
    struct member_binding binding;
    struct arrangement displayed; /* when it last showed its affinity */
};

/* NULL in a thread that has not needed its initial region yet. */
extern THREAD_LOCAL struct member *this_member;

__attribute__((cold, returns_nonnull)) struct member *member_make_initial(void);

static inline struct member *member_current(void)
{
    return __builtin_expect(this_member != NULL, 1) ? this_member : member_make_initial();
}

static inline struct icvs *icvs_current(void)
{
    return &member_current()->task->icvs;
}
