/* formula.c: the sizing formula, Little's law, and advice on made-up measurements. */
#include "unit/sched/rig.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static size_t threads_for(skua_workload workload)
{
    size_t threads = 0;
    CHECK(skua_workload_threads(&workload, &threads) == SKUA_OK);
    return threads;
}

static bool names(const char *objection, const char *field)
{
    return objection && strncmp(objection, field, strlen(field)) == 0;
}

static bool is_near(double value, double expected)
{
    return fabs(value - expected) < expected * 1e-9;
}

Test(formula, gives_the_known_sizes)
{
    CHECK(threads_for((skua_workload){8, 0.8, 90, 10, 0}) == 64);
    CHECK(threads_for((skua_workload){2, 1, 50, 5, 0}) == 22);
    CHECK(threads_for((skua_workload){2, 1, 50, 5, 10}) == 10);
    CHECK(threads_for((skua_workload){2, 1, 50, 5, 23}) == 22);
    CHECK(threads_for((skua_workload){4, 1, 0, 5, 0}) == 4);
}

Test(formula, rounds_and_stays_in_range)
{
    CHECK(threads_for((skua_workload){1, 1, 1.49, 1, 0}) == 2);
    CHECK(threads_for((skua_workload){1, 1, 1.51, 1, 0}) == 3);
    CHECK(threads_for((skua_workload){0.5, 0.1, 0, 1, 0}) == 1);
    CHECK(threads_for((skua_workload){8, 1, 1e300, 1e-300, 0}) == SKUA_MAX_THREADS);
    CHECK(threads_for((skua_workload){8, 1, 1e300, 1e-300, SIZE_MAX}) == SKUA_MAX_THREADS);
}

Test(formula, refuses_nonsense_by_name)
{
    const struct {
        skua_workload workload;
        const char *field;
    } cases[] = {
        {{0, 1, 1, 1, 0}, "cores"},         {{NAN, 1, 1, 1, 0}, "cores"},
        {{2, 0, 1, 1, 0}, "utilisation"},   {{2, 80, 1, 1, 0}, "utilisation"},
        {{2, NAN, 1, 1, 0}, "utilisation"}, {{2, 1, -1, 1, 0}, "wait"},
        {{2, 1, NAN, 1, 0}, "wait"},        {{2, 1, INFINITY, 1, 0}, "wait"},
        {{2, 1, 1, 0, 0}, "compute"},       {{2, 1, 1, -1, 0}, "compute"},
    };
    size_t threads = 7;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK(skua_workload_threads(&cases[i].workload, &threads) == SKUA_INVALID);
        CHECK(names(skua_workload_error(&cases[i].workload), cases[i].field) && threads == 7);
    }
    CHECK(skua_workload_threads(NULL, &threads) == SKUA_INVALID);
    CHECK(skua_workload_threads(&(skua_workload){2, 1, 1, 1, 0}, NULL) == SKUA_INVALID);
}

Test(little, solves_for_each_term)
{
    skua_little laws[] = {{0, 400, 0.055}, {22, 0, 0.055}, {22, 400, 0}};
    for (skua_little *law = laws; law < laws + LENGTH(laws); law++) {
        CHECK(skua_little_solve(law) == SKUA_OK);
        CHECK(is_near(law->in_flight, 22) && is_near(law->per_second, 400));
        CHECK(is_near(law->seconds, 0.055));
    }
}

Test(little, refuses_nonsense_by_name)
{
    struct {
        skua_little law;
        const char *field;
    } cases[] = {
        {{-1, 0, 1}, "in_flight"}, {{0, NAN, 1}, "per_second"}, {{0, 1, INFINITY}, "seconds"},
        {{1, 1, 1}, "law"},        {{0, 0, 1}, "law"},          {{0, 1e300, 1e300}, "law"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK(skua_little_solve(&cases[i].law) == SKUA_INVALID);
        CHECK(names(skua_little_error(&cases[i].law), cases[i].field));
    }
    CHECK(skua_little_solve(NULL) == SKUA_INVALID);
}

static const skua_stats waiting = {
    .cpus = 2, .sampled = {.jobs = 10, .compute_ns = 50 * MS, .blocked_ns = 500 * MS}};

Test(advice, covers_the_wait_up_to_the_ceiling)
{
    skua_advice advice;
    CHECK(skua_advise(&waiting, NULL, 1, 0, &advice) == SKUA_OK);
    CHECK(advice.threads == 22 && is_near(advice.jobs_per_second, 400));
    CHECK(advice.wait_ns == 50 * MS && advice.compute_ns == 5 * MS);
    CHECK(advice.basis == SKUA_WAIT_BOUND && strstr(advice.reason, "block"));

    CHECK(skua_advise(&waiting, NULL, 1, 11, &advice) == SKUA_OK);
    CHECK(advice.threads == 11 && is_near(advice.jobs_per_second, 200));
    CHECK(advice.basis == SKUA_CEILING_BOUND);
    CHECK(skua_advise(&waiting, NULL, 0.5, 11, &advice) == SKUA_OK);
    CHECK(advice.threads == 11 && advice.basis == SKUA_WAIT_BOUND);
}

Test(advice, on_a_window_ignores_the_past_and_the_wait_for_a_cpu)
{
    skua_stats later = waiting;
    later.sampled = (skua_usage){
        .jobs = 20, .compute_ns = 100 * MS, .cpu_wait_ns = 5000 * MS, .blocked_ns = 500 * MS};
    skua_advice advice;
    CHECK(skua_advise(&later, &waiting, 1, 0, &advice) == SKUA_OK);
    CHECK(advice.threads == 2 && advice.basis == SKUA_COMPUTE_BOUND);
    CHECK(is_near(advice.jobs_per_second, 400));
}

Test(advice, says_why_there_is_none)
{
    skua_advice advice;
    CHECK(skua_advise(&waiting, &waiting, 1, 0, &advice) == SKUA_INVALID);
    CHECK(advice.threads == 0 && strstr(advice.reason, "timing"));
    CHECK(skua_advise(&waiting, NULL, NAN, 0, &advice) == SKUA_INVALID);
    CHECK(names(advice.reason, "utilisation"));
    CHECK(skua_advise(NULL, NULL, 1, 0, &advice) == SKUA_INVALID && names(advice.reason, "now"));
    CHECK(skua_advise(&waiting, NULL, 1, 0, NULL) == SKUA_INVALID);
}
