/* queries.c: the routines that tell where a thread stands, and that set its ICVs. */
#include "harness.h"

#include "support/poll.h"
#include "support/threads.h"

#include <omp.h>
#include <pthread.h>

static int most_threads_at_first;

static void levels_count_inactive_regions_too(void)
{
    CHECK(!omp_in_parallel() && omp_get_level() == 0 && omp_get_team_size(0) == 1);
#pragma omp parallel num_threads(3)
    {
        int outer = omp_get_thread_num();
#pragma omp parallel num_threads(2)
        {
            CHECK(omp_in_parallel() && omp_get_level() == 2 && omp_get_active_level() == 1);
            CHECK(omp_get_ancestor_thread_num(1) == outer && omp_get_ancestor_thread_num(2) == 0);
            CHECK(omp_get_team_size(1) == 3 && omp_get_team_size(2) == 1);
            CHECK(omp_get_team_size(3) == -1 && omp_get_ancestor_thread_num(-1) == -1);
        }
    }
}

static void *check_initial_icvs(void *arg)
{
    CHECK(omp_get_max_threads() == most_threads_at_first && !omp_get_dynamic());
    return arg;
}

static void icvs_go_down_but_not_up_or_across(void)
{
    omp_set_num_threads(5);
#pragma omp parallel num_threads(2)
    {
        CHECK(omp_get_max_threads() == 5);
        omp_set_num_threads(-3);
        CHECK(omp_get_max_threads() == 1);
    }
    CHECK(omp_get_max_threads() == 5);
    omp_set_dynamic(2);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, check_initial_icvs, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && omp_get_dynamic() == 1);
    omp_set_dynamic(0);
}

static int schedule_is(omp_sched_t kind, int chunk)
{
    omp_sched_t found_kind;
    int found_chunk;
    omp_get_schedule(&found_kind, &found_chunk);
    return found_kind == kind && found_chunk == chunk;
}

static void values_out_of_range_get_defaults_or_are_ignored(void)
{
    CHECK(schedule_is(omp_sched_dynamic, 1));
    omp_set_schedule(omp_sched_static, -4);
    CHECK(schedule_is(omp_sched_static, 0));
    omp_set_schedule(omp_sched_guided | omp_sched_monotonic, 0);
    omp_set_schedule((omp_sched_t)9, 9);
    CHECK(schedule_is(omp_sched_guided | omp_sched_monotonic, 1));

    omp_set_max_active_levels(1000);
    omp_set_max_active_levels(-1);
    CHECK(omp_get_max_active_levels() == omp_get_supported_active_levels() && omp_get_nested());
    omp_set_nested(0);
    CHECK(omp_get_max_active_levels() == 1 && !omp_get_nested());
}

static void the_clock_is_monotonic(void)
{
    double before = (double)monotonic_ns() / 1e9;
    double now = omp_get_wtime();
    CHECK(before <= now && now <= (double)monotonic_ns() / 1e9 && omp_get_wtick() > 0);
}

static void a_pause_ends_the_extra_threads(void)
{
#pragma omp parallel num_threads(omp_get_num_procs() + 3)
    CHECK(omp_pause_resource_all(omp_pause_soft) != 0);
    size_t threads = thread_count();
    CHECK(omp_pause_resource(omp_pause_hard, 1) != 0);
    CHECK(omp_pause_resource(omp_pause_hard, omp_get_initial_device()) == 0);
    POLL_UNTIL(thread_count() <= threads - 2);
    levels_count_inactive_regions_too();
}

int main(void)
{
    most_threads_at_first = omp_get_max_threads();
    RUN(levels_count_inactive_regions_too);
    RUN(icvs_go_down_but_not_up_or_across);
    RUN(values_out_of_range_get_defaults_or_are_ignored);
    RUN(the_clock_is_monotonic);
    RUN(a_pause_ends_the_extra_threads);
}
