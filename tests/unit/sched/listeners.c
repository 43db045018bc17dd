/* listeners.c: a channel has a listener for each of its sleepers, however many they are.
 *
 * One thread stands for them all, by beginning each wait inside the check of the one before.
 */
#include "os/clock.h"
#include "rig.h"
#include "sched/listen.h"
#include "shims.h"

#include <criterion/criterion.h>

#define SLEEPERS 200

static struct listener *held[SLEEPERS];
static size_t holding;
static ATOMIC(uint64_t) word;

/* The wait ends only if the ring reaches its listener. */
static bool rings_itself(void *has_rung, struct listener *listener)
{
    if (!listener)
        return *(bool *)has_rung;
    listeners_join(&word, listener);
    listeners_notify(&word);
    *(bool *)has_rung = true;
    return false;
}

static void wait_until(wait_check check)
{
    bool flag = false;
    CHECK(listen_until(check, &flag, (struct patience){.deadline = NEVER}) == SKUA_OK);
}

static bool holds_on(void *unused, struct listener *listener)
{
    (void)unused;
    if (!listener)
        return false;
    held[holding++] = listener;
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

Test(listeners, are_never_shared_and_are_used_again)
{
    fill_the_channel();
    for (size_t i = 0; i < SLEEPERS; i++)
        for (size_t j = 0; j < i; j++)
            CHECK(held[i] != held[j]);

    size_t requests = memory_supply.requests;
    fill_the_channel();
    cr_assert_eq(memory_supply.requests, requests);
}

Test(listeners, are_shared_and_still_woken_without_memory)
{
    supply_limit(&memory_supply, 0);
    fill_the_channel();
    cr_assert_eq(held[SLEEPERS - 1], held[SLEEPERS - 2]);
}
