/* Helpers compute in the caller's floating-point mode, and get their own back. */
#include "os/fp_mode.h"
#include "../algorithms/algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <float.h>

#if defined(__x86_64__)
#define FLUSH_DENORMALS 0x8040U /* FTZ and DAZ */
#else
#define FLUSH_DENORMALS (1U << 24) /* FZ */
#endif

enum {
    THREADS = 3
};

struct mode {
    int rounding;
    bool flushes;
};

static const struct mode standard = {FE_TONEAREST, false};
static const struct mode unusual[] = {
    {FE_UPWARD, false}, {FE_DOWNWARD, true}, {FE_TOWARDZERO, false}, {FE_TONEAREST, true}};
static const size_t unusual_count = sizeof unusual / sizeof *unusual;

static void enter(struct mode mode)
{
    CHECK(fesetround(mode.rounding) == 0);
    fp_mode others = fp_mode_get() & ~FLUSH_DENORMALS;
    fp_mode_set(mode.flushes ? others | FLUSH_DENORMALS : others);
}

/* Judged by arithmetic. fegetround() adds the x87's setting, which long double follows. */
static void expect(struct mode mode)
{
    volatile double one = 1;
    volatile double minus_one = -1;
    volatile double tiny = DBL_EPSILON / 8;
    volatile double least = DBL_MIN;
    bool up = one + tiny > 1;
    bool down = minus_one - tiny < -1;
    bool inward = one - tiny < 1;
    int rounding = up ? FE_UPWARD : down ? FE_DOWNWARD : inward ? FE_TOWARDZERO : FE_TONEAREST;
    volatile double denormal = least / 2;
    if (rounding != mode.rounding || fegetround() != mode.rounding)
        FAIL("rounding is %#x, and %#x for the x87, not %#x", rounding, fegetround(),
             mode.rounding);
    CHECK((denormal == 0) == mode.flushes);
}

struct meeting {
    struct mode mode;
    struct gate gate;
    size_t parties;
};

static void attend(void *arg)
{
    struct meeting *meeting = arg;
    expect(meeting->mode);
    gate_meet(&meeting->gate, meeting->parties);
}

static void attend_in_loop(size_t begin, size_t end, void *meeting)
{
    (void)begin;
    (void)end;
    attend(meeting);
}

static int attend_in_job(void *meeting)
{
    attend(meeting);
    return 0;
}

static void meet_by_loop(void *meeting)
{
    skua_for(NULL, 0, THREADS, attend_in_loop, meeting);
}

static void attend_in_pair(void *meeting)
{
    skua_join(attend, meeting, attend, meeting);
}

/* The third party is spawned by a thief. */
static void meet_by_spawn(void *meeting)
{
    skua_join(attend, meeting, attend_in_pair, meeting);
}

static void meet_by_group(void *meeting)
{
    skua_group *group = NULL;
    CHECK(skua_group_create(&group, NULL, NULL) == SKUA_OK);
    for (size_t i = 0; i < THREADS; i++)
        skua_group_spawn(group, attend_in_job, meeting, 0);
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    skua_group_destroy(group);
}

static void meet_in(skua_pool *pool, struct mode mode, void (*way)(void *))
{
    struct meeting meeting = {mode, GATE_INIT, THREADS};
    enter(mode);
    skua_run(pool, way, &meeting);
    expect(mode);
    enter(standard);
}

/* Also for workers that were started by a caller in another mode. */
static void expect_standard_workers_and_end(skua_pool *pool)
{
    struct meeting meeting = {standard, GATE_INIT, THREADS};
    for (size_t i = 0; i < THREADS; i++)
        CHECK(skua_execute(pool, attend_in_job, &meeting) == SKUA_OK);
    pool_end(pool);
    CHECK(gate_arrivals(&meeting.gate) == THREADS);
}

static void meet_in_every_mode(void (*way)(void *))
{
    skua_pool *pool = pool_of(THREADS);
    for (size_t round = 0; round < 20 * unusual_count; round++)
        meet_in(pool, unusual[round % unusual_count], way);
    expect_standard_workers_and_end(pool);
}

Test(fp_mode, reaches_loops)
{
    meet_in_every_mode(meet_by_loop);
}

Test(fp_mode, reaches_spawned_tasks)
{
    meet_in_every_mode(meet_by_spawn);
}

Test(fp_mode, reaches_groups)
{
    meet_in_every_mode(meet_by_group);
}

static void change_mode_between_meetings(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < unusual_count; i++) {
        struct meeting by_spawn = {unusual[i], GATE_INIT, THREADS};
        struct meeting by_loop = by_spawn;
        enter(unusual[i]);
        meet_by_spawn(&by_spawn);
        meet_by_loop(&by_loop);
    }
    enter(standard);
}

Test(fp_mode, follows_a_change_inside_a_run)
{
    skua_pool *pool = pool_of(THREADS);
    skua_run(pool, change_mode_between_meetings, NULL);
    expect_standard_workers_and_end(pool);
}

/* The helper starts a loop in a mode of its own, and the waiting caller helps with that. */
static void turn_the_tables(size_t begin, size_t end, void *arg)
{
    (void)end;
    struct meeting *outer = arg;
    attend(outer);
    if (begin == 0)
        return;
    struct meeting inner = {unusual[1], GATE_INIT, 2};
    enter(inner.mode);
    skua_for(NULL, 0, 2, attend_in_loop, &inner);
    enter(outer->mode);
}

Test(fp_mode, a_waiter_that_helps_gets_its_own_back)
{
    skua_pool *pool = pool_of(2);
    struct meeting outer = {unusual[0], GATE_INIT, 2};
    enter(outer.mode);
    skua_for(pool, 0, 2, turn_the_tables, &outer);
    expect(outer.mode);
    enter(standard);
    pool_end(pool);
}

#if defined(__x86_64__)

/* As when a worker helps a caller that traps, after a job that divided by zero. */
Test(fp_mode, an_old_flag_neither_traps_nor_is_lost)
{
    volatile long double zero = 0;
    fp_mode masked = fp_mode_get();
    CHECK(feenableexcept(FE_DIVBYZERO) != -1);
    fp_mode trapping = fp_mode_swap(masked);
    volatile long double result = 1 / zero;
    CHECK(result > 1);

    fp_mode_set(trapping);
    result = zero + 1;
    fp_mode_set(masked);
    cr_assert(result == 1 && fetestexcept(FE_DIVBYZERO));
}

#endif
