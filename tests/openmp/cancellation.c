/* cancellation.c: cancelling loops, sections and regions, with OMP_CANCELLATION on and off. */
#include "harness.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>

enum {
    COUNT = 2000,
    ROUNDS = 20
};

#define BUMP(word) __atomic_fetch_add(&(word), 1, __ATOMIC_RELAXED)

static volatile bool never;

/* It has cancellation points, which must not see what has cancelled an earlier construct. */
static void run_whole_loop(int *runs)
{
#pragma omp for schedule(dynamic)
    for (int i = 0; i < COUNT; i++) {
#pragma omp cancel for if (never)
        BUMP(*runs);
    }
}

static void check_next_region_is_whole(void)
{
    int runs = 0;
#pragma omp parallel
    {
        run_whole_loop(&runs);
#pragma omp single
        BUMP(runs);
    }
    CHECK(runs == COUNT + 1);
}

/* Later iterations end only by seeing it. A dynamic loop's members then still hold some. */
static void cancelling_ends_one_loop(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        omp_set_schedule((omp_sched_t)(omp_sched_static + round % 3), 1);
        int later = 0;
        int runs = 0;
#pragma omp parallel
        {
#pragma omp for schedule(runtime)
            for (int i = 0; i < COUNT; i++) {
#pragma omp cancel for if (i == COUNT / 2)
                while (omp_get_cancellation() && i > COUNT / 2) {
#pragma omp cancellation point for
                    sched_yield();
                }
                if (i >= COUNT / 2)
                    BUMP(later);
            }
            run_whole_loop(&runs);
        }
        CHECK(later == (omp_get_cancellation() ? 0 : COUNT / 2) && runs == COUNT);
        check_next_region_is_whole();
    }
}

static void cancelling_ends_sections(void)
{
    int ended = 0;
#pragma omp parallel
#pragma omp sections
    {
        {
#pragma omp cancel sections
            BUMP(ended);
        }
#pragma omp section
        {
            while (omp_get_cancellation()) {
#pragma omp cancellation point sections
                sched_yield();
            }
            BUMP(ended);
        }
    }
    CHECK(ended == (omp_get_cancellation() ? 0 : 2));
    check_next_region_is_whole();
}

/* The others go into constructs that the canceller never meets, and wait for its iterations. */
static void cancelling_a_region_strands_nobody(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        int ended = 0;
#pragma omp parallel
        {
#pragma omp cancel parallel if (omp_get_thread_num() == round % omp_get_num_threads())
#pragma omp single nowait
            sched_yield();
#pragma omp for ordered schedule(static, 1) nowait
            for (int i = 0; i < 10; i++) {
#pragma omp ordered
                sched_yield();
            }
#pragma omp for ordered(1) schedule(static, 1)
            for (int i = 0; i < 10; i++) {
#pragma omp ordered depend(sink : i - 1)
#pragma omp ordered depend(source)
            }
            BUMP(ended);
        }
        CHECK(ended == (omp_get_cancellation() ? 0 : omp_get_max_threads()));
        check_next_region_is_whole();
    }
}

static void count_in_order(int *next, bool has_gaps)
{
#pragma omp for ordered schedule(runtime) nowait
    for (int i = 0; i < COUNT / 10; i++) {
        sched_yield();
#pragma omp ordered
        {
            CHECK(has_gaps ? *next <= i : *next == i);
            *next = i + 1;
        }
    }
}

static void count_across(int *next, bool has_gaps)
{
#pragma omp for ordered(1) schedule(runtime) nowait
    for (int i = 0; i < COUNT / 10; i++) {
        sched_yield();
#pragma omp ordered depend(sink : i - 1)
        CHECK(has_gaps ? *next <= i : *next == i);
        *next = i + 1;
#pragma omp ordered depend(source)
    }
}

static void cancel_and_go_on(void (*count)(int *, bool), omp_sched_t kind, int chunk, int canceller)
{
    int next = 0;
    omp_set_schedule(kind, chunk);
#pragma omp parallel
    {
        if (omp_get_thread_num() == canceller) { /* so the others meet no cancellation point */
#pragma omp cancel parallel
        }
        count(&next, kind == omp_sched_static);
    }
    CHECK(next > 0 || omp_get_max_threads() == 1);
}

static void those_who_stay_in_a_cancelled_region_keep_their_order(void)
{
    for (int round = 0; round < 12; round++) {
        omp_sched_t kind = (omp_sched_t)(omp_sched_static + round % 3);
        int canceller = round / 4 % omp_get_max_threads();
        cancel_and_go_on(count_in_order, kind, round % 4, canceller);
        cancel_and_go_on(count_across, kind, round % 4, canceller);
    }
}

static void share_in_steps(void)
{
    for (int step = 0; step < ROUNDS; step++) {
        int value = -1;
#pragma omp single copyprivate(value)
        value = step;
        CHECK(value == step);
    }
}

static void those_who_stay_in_a_cancelled_region_keep_their_barriers(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel
        {
            if (omp_get_thread_num() == round % omp_get_num_threads()) {
#pragma omp cancel parallel
            }
            share_in_steps();
        }
    }
}

int main(void)
{
    RUN(cancelling_ends_one_loop);
    RUN(cancelling_ends_sections);
    RUN(cancelling_a_region_strands_nobody);
    RUN(those_who_stay_in_a_cancelled_region_keep_their_order);
    RUN(those_who_stay_in_a_cancelled_region_keep_their_barriers);
}
