/* teams.c: the teams construct. A league's teams run in turn, on the thread that meets it. */
#include "openmp/region.h"
#include "openmp/routines.h"

/* The clause's value, or else the ICV's, or else 0. */
static uint32_t chosen(unsigned clause, ATOMIC(uint32_t) *icv)
{
    return clause > 0 ? (uint32_t)least(clause, INT32_MAX) : LOAD(*icv, RELAXED);
}

static void start_team(uint32_t team_num, uint32_t num_teams, unsigned thread_limit)
{
    struct icvs icvs = *icvs_current();
    uint32_t limit = chosen(thread_limit, &settings.teams_thread_limit);
    if (limit > 0)
        icvs.thread_limit = limit;
    region_start_initial(&icvs, team_num, num_teams);
}

/* In a target region the compiler loops: `while (GOMP_teams4(..., is_first)) body`. More teams than
 * were asked for would gain nothing, so a league is as small as it may be. */
EXPORTED bool GOMP_teams4(unsigned fewest, unsigned most, unsigned thread_limit, bool is_first)
{
    const struct contention_group *ended = member_current()->region->facts.contention;
    uint32_t team_num = is_first ? 0 : ended->team_num + 1;
    uint32_t num_teams = ended->num_teams;
    if (is_first) {
        num_teams = chosen(fewest > 0 ? fewest : most, &settings.num_teams);
        num_teams += num_teams == 0;
    } else {
        region_end();
    }
    if (team_num < num_teams)
        start_team(team_num, num_teams, thread_limit);
    return team_num < num_teams;
}

EXPORTED void GOMP_teams_reg(void (*fn)(void *), void *data, unsigned num_teams,
                             unsigned thread_limit, unsigned flags)
{
    (void)flags;
    for (bool is_first = true; GOMP_teams4(num_teams, num_teams, thread_limit, is_first);
         is_first = false)
        fn(data);
}

/* Before gcc 12, the rest of the target region is the only team. */
EXPORTED void GOMP_teams(unsigned num_teams, unsigned thread_limit)
{
    (void)num_teams;
    if (thread_limit > 0)
        icvs_current()->thread_limit = (uint32_t)least(thread_limit, INT32_MAX);
}

int omp_get_num_teams(void)
{
    return (int)member_current()->region->facts.contention->num_teams;
}

int omp_get_team_num(void)
{
    return (int)member_current()->region->facts.contention->team_num;
}

static void set(ATOMIC(uint32_t) *icv, int value)
{
    settings_load();
    if (value >= 0)
        STORE(*icv, (uint32_t)value, RELAXED);
}

static int get(ATOMIC(uint32_t) *icv)
{
    settings_load();
    return (int)LOAD(*icv, RELAXED);
}

void omp_set_num_teams(int count)
{
    set(&settings.num_teams, count);
}

int omp_get_max_teams(void)
{
    return get(&settings.num_teams);
}

void omp_set_teams_thread_limit(int limit)
{
    set(&settings.teams_thread_limit, limit);
}

int omp_get_teams_thread_limit(void)
{
    return get(&settings.teams_thread_limit);
}
