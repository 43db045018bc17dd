/* draws.c: tickets and permits that are drawn by fetch-and-add. One thread plays every part, and
 * plays one that has stalled by making its draw alone. */
#include "inject/cell.h"
#include "inject/permits.h"
#include "support/check.h"
#include "sync/tuning.h"

#include <criterion/criterion.h>

enum {
    CELLS = 4 * MOST_OVERTAKES
};

static struct ring *ring;
static size_t pushed;
static struct take_cursor consumers[2];

static int job(void *arg)
{
    return arg != NULL;
}

static void set_up(void)
{
    CHECK((ring = ring_create(CELLS, 0)));
    consumers[0].is_in_crowd = consumers[1].is_in_crowd = true;
}

static void tear_down(void)
{
    free(ring);
}

static bool push(bool close)
{
    bool fits = ring_push(ring, (struct item){job, (void *)pushed}, close, NULL);
    pushed += fits;
    return fits;
}

static size_t take(struct take_cursor *cursor)
{
    struct item item;
    CHECK(ring_take(ring, &item, (struct take){.take_cursor = cursor}) == RING_READY);
    return (size_t)item.arg;
}

static enum ring_view take_none(struct take_cursor *cursor)
{
    struct item item;
    return ring_take(ring, &item, (struct take){.take_cursor = cursor});
}

/* Queue `count` items, and let the consumers take turns at the first eight. */
static void get_consumers_drawing(size_t count)
{
    while (pushed < count)
        CHECK(push(false));
    for (size_t number = 0; number < 8; number++)
        CHECK(take(&consumers[number % 2]) == number);
    CHECK(consumers[0].is_drawing && consumers[1].is_drawing);
}

TestSuite(draws, .init = set_up, .fini = tear_down);

Test(draws, a_producer_that_stalls_after_its_draw_hides_no_item)
{
    ring->is_crowded = true;
    ring->pushes += LAP;
    cr_assert_eq(take_none(NULL), RING_EMPTY);
    CHECK(push(false));
    cr_assert_eq(ring->tail, 0, "it has drawn its ticket");
    cr_assert_eq(ring_peek(ring), RING_READY);
    cr_assert_eq(take(NULL), 0);
}

Test(draws, producers_keep_their_order_whichever_way_they_get_a_ticket)
{
    for (size_t i = 0; i < 60; i++) {
        ring->is_crowded = i / 3 % 2;
        ring->pushes += i % 7 == 0 ? LAP : 0;
        CHECK(push(false));
    }
    for (size_t number = 0; number < pushed; number++)
        cr_assert_eq(take(NULL), number);
    cr_assert_eq(take_none(NULL), RING_EMPTY);
}

Test(draws, producers_stop_drawing_at_a_full_ring_and_it_ends_once_closed)
{
    while (push(false))
        continue;
    ring->pushes = CELLS * LAP;
    ring->is_crowded = true;
    cr_assert_not(push(true));
    cr_assert_eq(ticket_in(ring->pushes, 0), CELLS + 1);
    for (size_t number = 0; number < CELLS; number++)
        cr_assert_eq(take(NULL), number);
    ring->is_crowded = true;
    cr_assert_not(push(false));
    cr_assert_eq(take_none(NULL), RING_ENDED);
}

Test(draws, producers_draw_for_as_long_as_there_are_three)
{
    ring->is_crowded = true;
    for (int i = 0; i < 2 * UNCROWDED_DRAWS; i++) {
        ring->pushes += 2 * LAP;
        CHECK(push(false));
    }
    for (int i = 0; i < UNCROWDED_DRAWS; i++) {
        cr_assert(ring->is_crowded);
        ring->pushes += LAP;
        CHECK(push(false));
    }
    cr_assert_not(ring->is_crowded);
}

Test(draws, a_producer_waits_its_turn_only_behind_one_other_and_not_for_ever)
{
    struct turns turns = {false};
    cr_assert(crowd_wait_a_turn(&turns, 1) && crowd_wait_a_turn(&turns, MOST_TURNS_WAITED));
    cr_assert_not(crowd_wait_a_turn(&turns, MOST_TURNS_WAITED + 1));
    turns.has_loser = true;
    cr_assert_not(crowd_wait_a_turn(&turns, 1));
}

Test(draws, consumers_keep_the_order_and_stop_drawing_at_the_end)
{
    get_consumers_drawing(100);
    for (size_t number = 8; number < 100; number++)
        cr_assert_eq(take(&consumers[number % 2]), number);
    cr_assert_eq(take_none(&consumers[0]), RING_EMPTY);
    CHECK(push(false) && push(false));
    cr_assert_eq(take(&consumers[1]), 100, "although its ticket was drawn in vain");
}

Test(draws, a_consumer_that_is_left_alone_stops_drawing)
{
    get_consumers_drawing(100);
    for (size_t number = 8; number < 16; number++)
        cr_assert_eq(take(&consumers[0]), number);
    cr_assert_not(ring->takes & TAKES_DRAWN);
}

Test(draws, the_item_of_a_consumer_that_stalls_is_overtaken_only_so_often)
{
    get_consumers_drawing(CELLS);
    ring->takes += LAP;
    size_t overtakes = 0;
    while (take(&consumers[overtakes % 2]) != 8)
        overtakes++;
    cr_assert(overtakes > 0 && overtakes < MOST_OVERTAKES);
}

static struct permits permits;

Test(drawn_permits, are_exact)
{
    size_t capacity = (size_t)4 * DRAW_MARGIN;
    permits_init(&permits, capacity);
    for (size_t taken = 0; taken < capacity; taken++) {
        permits.is_crowded = true;
        CHECK(permits_take(&permits, PERMIT_ANY) == SKUA_OK);
        permits_depart(&permits, 1);
    }
    cr_assert_not(permits.is_crowded || permits_have_overshot(&permits));

    permits.is_crowded = true;
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_FULL);
    cr_assert(permits_have_overshot(&permits) && permits_are_unused(&permits));
    cr_assert_eq(permits_waiting(&permits), capacity);
    cr_assert_eq(permits.peak, capacity);
}

Test(drawn_permits, all_depart_whether_or_not_their_takers_overlap)
{
    permits_init(&permits, SKUA_UNBOUNDED);
    CHECK(permits_take(&permits, PERMIT_ANY) == SKUA_OK);
    CHECK(permits_take(&permits, PERMIT_ANY) == SKUA_OK);
    permits_depart(&permits, 1);
    cr_assert(permits.departed_alone == 0 && !permits_are_unused(&permits));
    permits_depart(&permits, 1);
    for (int i = 0; i < DEPARTURES_PER_RECOUNT; i++) {
        CHECK(permits_are_unused(&permits) && permits_take(&permits, PERMIT_ANY) == SKUA_OK);
        permits_depart(&permits, 1);
    }
    cr_assert(permits.departed_alone > 0 && permits_are_unused(&permits));
}

Test(drawn_permits, are_refused_once_closed)
{
    permits_init(&permits, 1000);
    permits_close(&permits);
    permits.is_crowded = true;
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_SHUTDOWN);
    cr_assert(permits_waiting(&permits) == 0 && permits_are_unused(&permits));
}

Test(drawn_permits, that_overshoot_set_no_peak)
{
    permits_init(&permits, 2);
    CHECK(permits_take(&permits, PERMIT_ANY) == SKUA_OK);
    permits.taken += JOBS_PER_OFFER * PERMIT; /* drawn just after that take, and to be returned */
    permits_note_peak(&permits, false);
    cr_assert_leq(permits.peak, 2);
}
