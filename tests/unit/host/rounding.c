/* rounding.c: a mode that the program sets around a nested call does not outlast the call. */
#include "unit/sched/rig.h"

#include <criterion/criterion.h>
#include <fenv.h>

static void nothing(void *unused)
{
    (void)unused;
}

static void expect_nearest(void *unused)
{
    (void)unused;
    CHECK(fegetround() == FE_TONEAREST);
}

static void spawn_after_a_run_upward(void *unused)
{
    CHECK(fesetround(FE_UPWARD) == 0);
    skua_run(NULL, nothing, unused);
    CHECK(fesetround(FE_TONEAREST) == 0);
    struct theft theft;
    have_stolen(&theft, expect_nearest, unused);
    skua_sync(&theft.task);
}

static void begin_a_scope(void *unused)
{
    skua_run(NULL, spawn_after_a_run_upward, unused);
}

Test(rounding, is_not_taken_from_a_run_that_has_returned)
{
    set_skua_threads("2");
    skua_join(begin_a_scope, NULL, nothing, NULL); /* so that the deque is not empty */
}

static void expect_upward(void *unused)
{
    (void)unused;
    CHECK(fegetround() == FE_UPWARD);
}

static void spawn_upward(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    struct theft theft;
    have_stolen(&theft, expect_upward, unused);
    skua_sync(&theft.task);
}

static void loop_upward(void *unused)
{
    CHECK(fesetround(FE_UPWARD) == 0);
    skua_for(NULL, 0, 1, spawn_upward, unused);
    CHECK(fesetround(FE_TONEAREST) == 0);
}

Test(rounding, is_read_by_a_short_loop_inside_a_recursion)
{
    set_skua_threads("2");
    skua_join(loop_upward, NULL, nothing, NULL);
}
