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
