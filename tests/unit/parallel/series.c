/* What a loop is expected to cost, and how many threads it gets. All times are made up. */
#include "parallel/series.h"
#include "parallel/pace.h"

#include <criterion/criterion.h>

enum {
    BODY = 0x1000,
    OTHER_BODY = 0x2000,
    LENGTH = 1000,
    WIDTH = 64
};

static int64_t expected_ns(size_t length)
{
    return grain_estimate(BODY, length).work_ns;
}

static void observe(size_t length, int64_t work_ns)
{
    struct estimate estimate = grain_estimate(BODY, length);
    grain_learn(&estimate, work_ns, false);
}

static bool is_near(int64_t value, int64_t expected)
{
    return value > expected * 49 / 50 && value < expected * 51 / 50;
}

Test(grain, an_estimate_holds_for_one_body_and_ranges_of_about_one_length)
{
    observe(LENGTH, MILLISECOND);
    cr_assert(is_near(expected_ns(LENGTH), MILLISECOND));
    cr_assert(is_near(expected_ns(LENGTH * 3 / 4), MILLISECOND * 3 / 4));
    cr_assert_eq(expected_ns(LENGTH / 4), 0);
    cr_assert_eq(grain_estimate(OTHER_BODY, LENGTH).work_ns, 0);
}

Test(grain, an_estimate_rises_at_once_and_falls_slowly)
{
    observe(LENGTH, 200);
    observe(LENGTH, 10 * MILLISECOND);
    cr_assert(is_near(expected_ns(LENGTH), 10 * MILLISECOND));
    for (int i = 0; i < 10; i++)
        observe(LENGTH, 200);
    cr_assert_gt(expected_ns(LENGTH), ALWAYS_SHARED_NS);
    for (int i = 0; i < 40; i++)
        observe(LENGTH, 200);
    cr_assert_lt(expected_ns(LENGTH), NEVER_SHARED_NS / 2);
}

/* Every thread of a recursion may run such loops, and a store takes the line from them all. */
Test(grain, tiny_loops_of_uneven_cost_leave_their_estimate_alone)
{
    observe(LENGTH, 100);
    int64_t first = expected_ns(LENGTH);
    cr_assert_gt(first, 0);
    observe(LENGTH, 20);
    cr_assert_eq(expected_ns(LENGTH), first);
    observe(LENGTH, NEVER_SHARED_NS / 2 - 1);
    cr_assert_eq(expected_ns(LENGTH), first);
    observe(LENGTH, NEVER_SHARED_NS);
    cr_assert_gt(expected_ns(LENGTH), first);
}

Test(grain, an_interrupt_does_not_make_a_tiny_loop_look_long)
{
    observe(LENGTH, 200);
    observe(LENGTH, 20 * MICROSECOND);
    cr_assert_lt(expected_ns(LENGTH), NEVER_SHARED_NS);
}

Test(grain, a_clump_of_a_thousandth_of_the_items_is_cut_into_several_pieces)
{
    struct estimate estimate = {.work_ns = 20 * MILLISECOND, .is_clumped = true};
    cr_assert_leq(grain_of(&estimate, 1000000, 2).longest, 250);
}

struct passage {
    int64_t total_ns;
    uint32_t long_pieces; /* of more than one unit */
};

/* One thread goes through a range, twice. This is the slower time. */
static struct passage pass_through(uint32_t units, int64_t call_ns, int64_t unit_ns)
{
    struct passage slower = {0};
    struct estimate estimate = {0};
    for (int round = 0; round < 2; round++) {
        struct grain grain = grain_of(&estimate, units, 1);
        struct passage passage = {0};
        struct pace pace = {0};
        for (uint32_t left = units, size; left > 0; left -= size) {
            size = pace_next(&pace, grain, left);
            cr_assert(size > 0 && size <= left);
            pace_note(&pace, size, call_ns + size * unit_ns);
            passage.total_ns += pace.elapsed_ns;
            passage.long_pieces += size > 1;
            cr_assert_lt(pace.pieces, 100000);
        }
        estimate.work_ns = passage.total_ns;
        slower = passage.total_ns > slower.total_ns ? passage : slower;
    }
    return slower;
}

Test(pace, a_price_for_each_call_stays_a_small_part_of_a_long_loop)
{
    for (int64_t call_ns = 50; call_ns < 10 * MILLISECOND; call_ns += call_ns / 4) {
        int64_t total_ns = pass_through(10000000, call_ns, 1).total_ns;
        cr_assert_lt(total_ns, 12 * MILLISECOND + 40 * call_ns, "at %ld ns a call", (long)call_ns);
    }
}

Test(pace, costly_units_go_one_at_a_time_but_for_a_few_trials)
{
    cr_assert_leq(pass_through(10000, 50, MILLISECOND).long_pieces, 11);
    cr_assert_eq(pass_through(64, 50, MILLISECOND).long_pieces, 0);
}

static struct estimate costing(int64_t work_ns)
{
    return (struct estimate){.length = magnitude_of(LENGTH), .work_ns = work_ns};
}

static uint32_t homes_for(int64_t work_ns)
{
    struct estimate estimate = costing(work_ns);
    return series_choose(&estimate, WIDTH);
}

Test(series, a_tiny_loop_gets_no_helper_a_short_one_a_few_and_a_long_one_all)
{
    cr_assert_eq(homes_for(200), 0);
    cr_assert_eq(homes_for(20 * MICROSECOND), 8);
    cr_assert_eq(homes_for(MILLISECOND), WIDTH);
    cr_assert_eq(homes_for(0), WIDTH, "and so does one that has never run");
}

Test(series, a_cheap_loop_is_divided_like_the_costly_one_before_it)
{
    for (int step = 0; step < 100; step++) {
        cr_assert_eq(homes_for(45 * MICROSECOND + step % 7 * MICROSECOND), 16);
        cr_assert_eq(homes_for(300), 16);
        cr_assert_eq(homes_for(5 * MICROSECOND), 16);
    }
}

Test(series, a_loop_that_nobody_came_to_is_followed_by_one_with_two_homes)
{
    struct estimate estimate = costing(MILLISECOND);
    cr_assert_eq(series_choose(&estimate, WIDTH), WIDTH);
    series_note(&estimate, MILLISECOND, true);
    cr_assert_eq(series_choose(&estimate, WIDTH), 2);
    series_note(&estimate, MILLISECOND / 2, false);
    cr_assert_eq(series_choose(&estimate, WIDTH), WIDTH);
}

/* How many of a series' loops are shared, in percent, when each way takes that long. */
static int percent_shared(int64_t alone_ns, int64_t shared_ns)
{
    enum {
        LOOPS = 1000000
    };
    struct estimate estimate = costing(alone_ns);
    int shared = 0;
    for (int i = 0; i < LOOPS; i++) {
        bool is_shared = series_choose(&estimate, 2) > 0;
        series_note(&estimate, is_shared ? shared_ns : alone_ns, false);
        shared += is_shared;
    }
    return shared / (LOOPS / 100);
}

Test(series, keeps_the_faster_way_and_notices_when_that_changes)
{
    cr_assert_geq(percent_shared(2000, 1500), 97);
    cr_assert_leq(percent_shared(2000, 2500), 3);
    cr_assert_geq(percent_shared(20000, 8000), 97);
    cr_assert_leq(percent_shared(20000, 30000), 3);
}
