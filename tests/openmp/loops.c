/* loops.c: worksharing loops, as the compiler writes them. */
#include "harness.h"
#include "hostile/child.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <malloc.h>
#include <omp.h>
#include <string.h>

enum {
    COUNT = 5000
};

#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define BUMP(word) __atomic_fetch_add(&(word), 1, __ATOMIC_RELAXED)

static const omp_sched_t kinds[] = {omp_sched_static, omp_sched_dynamic, omp_sched_guided,
                                    omp_sched_auto, omp_sched_dynamic | omp_sched_monotonic};

static void lastprivate_has_the_last_iteration(void)
{
    for (int round = 0; round < 50; round++) {
        omp_set_schedule(kinds[round % 5], round % 3);
        long last = 0;
        long last_match = 0;
        long sum = 0;
#pragma omp parallel for schedule(runtime) lastprivate(last) reduction(+ : sum)
        for (long i = COUNT; i > 0; i -= 2)
            sum += last = i;
        CHECK(last == 2 && sum == COUNT / 2 * (COUNT / 2 + 1));
#pragma omp parallel
#pragma omp for schedule(runtime) lastprivate(conditional : last_match)
        for (size_t i = 0; i < COUNT; i++)
            if (i % 1000 == 7)
                last_match = (long)i;
        CHECK(last_match == COUNT - 993);
    }
}

/* The costly item ends only once all the others have, however many its thread had drawn. */
static void costly_item_holds_back_no_other(void)
{
    for (int costly = 0; costly < COUNT && omp_get_max_threads() > 1; costly += 499) {
        int done = 0;
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < COUNT; i++) {
            if (i == costly)
                POLL_UNTIL(PEEK(done) == COUNT - 1);
            BUMP(done);
        }
        CHECK(done == COUNT);
    }
}

/* Programs rely on it, though OpenMP promises it only of monotonic loops. */
static void item_may_wait_for_an_earlier_one(void)
{
    int done = 0;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 200; i++) {
        POLL_UNTIL(PEEK(done) == i);
        BUMP(done);
    }
}

static void first_member_decides_the_terms(void)
{
    int runs[COUNT] = {0};
    int has_led = 0;
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        omp_set_schedule(omp_sched_dynamic, 1 + me);
        POLL_UNTIL(me == 0 || PEEK(has_led));
#pragma omp for schedule(runtime)
        for (int i = me; i < COUNT - 2 * me; i++) {
            BUMP(has_led);
            if (i == 0 && omp_get_num_threads() > 1)
                POLL_UNTIL(PEEK(has_led) > 1);
            runs[i]++;
        }
    }
    for (int i = 0; i < COUNT; i++)
        CHECK(runs[i] == 1);
}

static void run_nowait_loops(int count, int *runs)
{
    for (int loop = 0; loop < count; loop++) {
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 3; i++)
            BUMP(*runs);
    }
}

static void member_runs_any_distance_ahead(void)
{
    int runs = 0;
#pragma omp parallel
    {
        POLL_UNTIL(omp_get_thread_num() == 0 || PEEK(runs) == 3 * 1000);
        run_nowait_loops(1000, &runs);
    }
    CHECK(runs == 3 * 1000);
}

static void loops_in_step_need_no_more_memory(void)
{
    size_t used[2];
    for (int half = 0; half < 2; half++) {
        int runs = 0;
#pragma omp parallel
        for (int round = 0; round < 200; round++) {
            run_nowait_loops(5, &runs);
#pragma omp barrier
        }
        CHECK(runs == 200 * 5 * 3);
        used[half] = mallinfo2().uordblks;
    }
    CHECK(used[1] < used[0] + 100 * 1000);
}

static int sum;

static void scan(int *values)
{
#pragma omp for reduction(inscan, + : sum)
    for (int i = 0; i < COUNT; i++) {
        sum += values[i];
#pragma omp scan inclusive(sum)
        values[i] = sum;
    }
}

static void scans_share_memory_in_a_region_and_outside(void)
{
    static int values[COUNT];
    for (int round = 0; round < 20; round++) {
        sum = 0;
        for (int i = 0; i < COUNT; i++)
            values[i] = 1;
        if (round % 4 == 0)
            scan(values);
        if (round % 4 > 0) {
#pragma omp parallel
            scan(values);
        }
        for (int i = 0; i < COUNT; i++)
            CHECK(values[i] == i + 1);
    }
}

static void loops_nest_through_regions(void)
{
    omp_set_max_active_levels(2);
    int runs = 0;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 20; i++) {
#pragma omp parallel for schedule(guided) num_threads(1 + i % 3)
        for (int j = 0; j < 100; j++)
            BUMP(runs);
    }
    CHECK(runs == 20 * 100);
    omp_set_max_active_levels(1);
}

/* Only the last 2^32 can be stolen, so this crosses from the one kind to the other. */
static void loop_has_more_than_four_billion_chunks(void)
{
    long count = (long)test_size(COUNT, (1UL << 32) + 1000000);
    long runs = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : runs)
    for (long i = 0; i < count; i++)
        runs++;
    CHECK(runs == count);
}

static void nest_loops_directly(void)
{
    int runs = 0;
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 2; i++)
        run_nowait_loops(1, &runs);
}

static void loop_directly_inside_another_is_reported(void)
{
    struct ending ending = child_run(nest_loops_directly);
    CHECK(ending.status != 0 && strstr(ending.errors, "inside another"));
}

int main(void)
{
    RUN(loop_directly_inside_another_is_reported);
    RUN(lastprivate_has_the_last_iteration);
    RUN(costly_item_holds_back_no_other);
    RUN(item_may_wait_for_an_earlier_one);
    RUN(first_member_decides_the_terms);
    RUN(member_runs_any_distance_ahead);
    RUN(loops_in_step_need_no_more_memory);
    RUN(scans_share_memory_in_a_region_and_outside);
    RUN(loops_nest_through_regions);
    RUN(loop_has_more_than_four_billion_chunks);
}
