/* queries.c: the routines that tell where a thread stands, and that read and set its ICVs. */
#include "openmp/member.h"
#include "openmp/routines.h"
#include "os/affinity.h"
#include "os/clock.h"

#include <skua.h>

void omp_set_num_threads(int count)
{
    icvs_current()->nthreads = count > 0 ? (uint32_t)count : 1;
}

int omp_get_max_threads(void)
{
    return (int)icvs_current()->nthreads;
}

int omp_get_thread_limit(void)
{
    return (int)icvs_current()->thread_limit;
}

/* Some programs ask before each region, and a quota is read from several files. So it is read again
 * only when the caller's CPUs have changed in number. */
int omp_get_num_procs(void)
{
    static THREAD_LOCAL unsigned last_allowed;
    static THREAD_LOCAL int count;
    struct affinity own = affinity_of(CALLING_THREAD);
    unsigned allowed = affinity_count(&own);
    if (count == 0 || allowed != last_allowed)
        count = (int)skua_cpu_count();
    last_allowed = allowed;
    return count;
}

void omp_set_dynamic(int is_dynamic)
{
    icvs_current()->is_dynamic = is_dynamic;
}

int omp_get_dynamic(void)
{
    return icvs_current()->is_dynamic;
}

void omp_set_schedule(uint32_t schedule, int chunk)
{
    uint32_t kind = schedule & ~OMP_SCHED_MONOTONIC;
    if (kind >= OMP_SCHED_STATIC && kind <= OMP_SCHED_AUTO)
        icvs_set_schedule(icvs_current(), schedule, chunk);
}

void omp_get_schedule(uint32_t *schedule, int *chunk)
{
    const struct icvs *icvs = icvs_current();
    *schedule = icvs->schedule;
    *chunk = icvs->chunk;
}

int omp_get_cancellation(void)
{
    settings_load();
    return settings.has_cancellation;
}

int omp_get_max_task_priority(void)
{
    settings_load();
    return (int)settings.max_task_priority;
}

/* --- Nesting --- */

void omp_set_max_active_levels(int levels)
{
    if (levels >= 0)
        icvs_current()->max_active_levels = (uint8_t)least((size_t)levels, SUPPORTED_ACTIVE_LEVELS);
}

int omp_get_max_active_levels(void)
{
    return icvs_current()->max_active_levels;
}

int omp_get_supported_active_levels(void)
{
    return SUPPORTED_ACTIVE_LEVELS;
}

void omp_set_nested(int is_nested)
{
    if (is_nested || omp_get_max_active_levels() > 1)
        omp_set_max_active_levels(is_nested ? SUPPORTED_ACTIVE_LEVELS : 1);
}

int omp_get_nested(void)
{
    int most = omp_get_max_active_levels();
    return most > 1 && most > omp_get_active_level();
}

int omp_get_level(void)
{
    return this_member ? (int)this_member->region->facts.level : 0;
}

int omp_get_active_level(void)
{
    return this_member ? (int)this_member->region->facts.active_level : 0;
}

int omp_in_parallel(void)
{
    return omp_get_active_level() > 0;
}

/* NULL if there is no such level. */
static const struct member *ancestor_at(int level)
{
    if (level < 0 || level > omp_get_level())
        return NULL;
    const struct member *member = member_current();
    while (member->region->facts.level > (uint32_t)level)
        member = member->region->facts.parent;
    return member;
}

int omp_get_ancestor_thread_num(int level)
{
    const struct member *ancestor = ancestor_at(level);
    return ancestor ? (int)ancestor->index : -1;
}

int omp_get_team_size(int level)
{
    const struct member *ancestor = ancestor_at(level);
    return ancestor ? (int)ancestor->region->facts.size : -1;
}

/* --- Time --- */

double omp_get_wtime(void)
{
    return (double)clock_read(CLOCK_MONOTONIC) / SECOND;
}

double omp_get_wtick(void)
{
    struct timespec tick = {.tv_nsec = 1};
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)(tick.tv_sec * SECOND + tick.tv_nsec) / SECOND;
}
