/* The roster of workers, over several of its blocks. */
#include "rig.h"
#include "shims.h"

#include "sched/workers/roster.h"

#include <criterion/criterion.h>

enum {
    WORKERS = 2 * ROSTER_BLOCK_SIZE + 5,
    NOBODY = WORKERS
};

static struct roster roster;
static struct worker workers[WORKERS];

static void set_up(void)
{
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(roster_add(&roster, &workers[i]) && workers[i].number == i);
}

static void tear_down(void)
{
    roster_destroy(&roster);
}

TestSuite(roster, .init = set_up, .fini = tear_down);

static const size_t edges[] = {0, 63, 64, 127, 128, WORKERS - 1};

Test(roster, gives_out_the_least_free_number)
{
    for (size_t i = LENGTH(edges); i > 0; i--)
        roster_remove(&workers[edges[i - 1]]);
    cr_assert_eq(roster_count_awake(&roster), WORKERS - LENGTH(edges));
    for (size_t i = 0; i < LENGTH(edges); i++)
        cr_assert(roster_add(&roster, &workers[edges[i]]) && workers[edges[i]].number == edges[i]);

    struct roster_scan scan = {.block = &roster};
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(roster_next(&scan) == &workers[i]);
    cr_assert_null(roster_next(&scan));
}

Test(roster, is_unchanged_if_it_cannot_grow)
{
    static struct worker more[3 * ROSTER_BLOCK_SIZE - WORKERS + 1];
    supply_limit(&memory_supply, 0);
    for (size_t i = 0; i < LENGTH(more); i++)
        CHECK(roster_add(&roster, &more[i]) == (i + 1 < LENGTH(more)));
    supply_restore(&memory_supply);
    cr_assert(roster_add(&roster, &more[LENGTH(more) - 1]));
    cr_assert_eq(roster_count_awake(&roster), 3 * ROSTER_BLOCK_SIZE + 1);
}

Test(roster, wakes_the_least_number_first_and_each_once)
{
    for (size_t i = LENGTH(edges); i > 0; i--)
        roster_set_asleep(&workers[edges[i - 1]]);
    struct roster_scan scan = {&roster, .only_asleep = true};
    for (size_t i = 0; i < LENGTH(edges); i++)
        CHECK(roster_next(&scan) == &workers[edges[i]]);
    cr_assert_null(roster_next(&scan));

    struct worker *last = &workers[WORKERS - 1];
    cr_assert(roster_is_asleep(last) && roster_claim(last));
    cr_assert_not(roster_is_asleep(last) || roster_claim(last));
    for (size_t i = 0; i + 1 < LENGTH(edges); i++)
        CHECK(roster_claim_first(&roster) == &workers[edges[i]]);
    cr_assert_null(roster_claim_first(&roster));
}

static void check_steps_from(size_t from, size_t skipped)
{
    size_t steps = 0;
    for (size_t i = (from + 1) % WORKERS; i != from; i = (i + 1) % WORKERS)
        if (i != skipped && !roster_is_asleep(&workers[i]))
            CHECK(roster_awake_after(&roster, &workers[from], ++steps, skipped) == &workers[i]);
    CHECK(!roster_awake_after(&roster, &workers[from], (size_t)3 * WORKERS, skipped));
}

Test(roster, steps_round_the_workers_that_are_awake)
{
    for (size_t i = 1; i < WORKERS; i += 3)
        roster_set_asleep(&workers[i]);
    for (size_t from = 0; from < WORKERS; from++) {
        check_steps_from(from, NOBODY);
        for (size_t i = 0; i < LENGTH(edges); i++)
            check_steps_from(from, edges[i]);
    }
}
