/* parking_lot.c: a channel has a parker for each of its sleepers, however many they are.
 *
 * One thread stands for them all, by beginning each wait inside the check of the one before.
 */
#include "../sched/rig.h"
#include "../sched/shims.h"
#include "os/clock.h"
#include "sched/park.h"

#include <criterion/criterion.h>

#define SLEEPERS 200

static struct parker *held[SLEEPERS];
static size_t holding;
static ATOMIC(uint64_t) word;

/* The wait ends only if the ring reaches its parker. */
static bool rings_itself(void *has_rung, struct parker *parker)
{
    if (!parker)
        return *(bool *)has_rung;
    parkers_register(&word, parker);
    parkers_notify(&word);
    *(bool *)has_rung = true;
    return false;
}

static void wait_until(wait_check check)
{
    bool flag = false;
    CHECK(park_until(check, &flag, (struct timeout){.deadline = NEVER}) == SKUA_OK);
}

static bool holds_on(void *unused, struct parker *parker)
{
    (void)unused;
    if (!parker)
        return false;
    held[holding++] = parker;
    wait_until(rings_itself);
    if (holding < SLEEPERS)
        wait_until(holds_on);
    return true;
}

static void fill_the_channel(void)
{
    holding = 0;
    wait_until(holds_on);
}

Test(parkers, are_never_shared_and_are_used_again)
{
    fill_the_channel();
    for (size_t i = 0; i < SLEEPERS; i++)
        for (size_t j = 0; j < i; j++)
            CHECK(held[i] != held[j]);

    size_t requests = memory_supply.requests;
    fill_the_channel();
    cr_assert_eq(memory_supply.requests, requests);
}

Test(parkers, are_shared_and_still_woken_without_memory)
{
    supply_limit(&memory_supply, 0);
    fill_the_channel();
    cr_assert_eq(held[SLEEPERS - 1], held[SLEEPERS - 2]);
}
