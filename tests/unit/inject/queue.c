/* The ring, the injection queue and its room, at their real sizes and with real threads. */
#include "inject/queue.h"
#include "inject/permits.h"
#include "os/thread.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"
#include "sync/tuning.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const size_t bounded_capacities[] = {
    0, 1, 3, 1000, QUEUE_PREALLOCATED, QUEUE_PREALLOCATED + 1};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static struct queue queue;
static struct permits permits;

/* Threads may still be reading a retired ring, so these are freed only by tear_down(). */
static _Atomic(struct retired *) retired_rings;
static atomic_size_t retired_count;

static void retire(void *from, struct retired *ring, size_t bytes)
{
    CHECK(from == &queue && bytes > 0);
    ring->next = atomic_exchange(&retired_rings, ring);
    retired_count++;
}

/* Items whose numbers are below this keep their places. */
static struct place places[1000];

static struct place *place_of(struct item item)
{
    return (size_t)item.arg < COUNT(places) ? &places[(size_t)item.arg] : NULL;
}

static void set_up(size_t capacity)
{
    queue = (struct queue){0};
    permits = (struct permits){0};
    permits_init(&permits, capacity);
    cr_assert(queue_init(&queue, capacity, (struct queue_client){retire, &queue, place_of}));
    retired_count = 0;
}

static void tear_down(void)
{
    for (struct retired *ring = atomic_exchange(&retired_rings, NULL), *next; ring; ring = next) {
        next = ring->next;
        ring->dispose(ring);
    }
    queue_destroy(&queue);
}

static int even_job(void *arg)
{
    return arg == NULL;
}

static int odd_job(void *arg)
{
    return arg != NULL;
}

/* Both halves depend on the number, so that a torn item shows. */
static struct item numbered(size_t number)
{
    return (struct item){__builtin_parityl(number) ? odd_job : even_job, (void *)number};
}

static size_t number_of(struct item item)
{
    size_t number = (size_t)item.arg;
    CHECK(item.fn == numbered(number).fn);
    return number;
}

static bool offer(size_t number)
{
    skua_status status = permits_take(&permits, PERMIT_ANY);
    if (status == SKUA_FULL)
        return false;
    CHECK(status == SKUA_OK && queue_push(&queue, numbered(number), place_of(numbered(number))));
    permits_depart(&permits, 1);
    return true;
}

static void take_in_order(size_t from, size_t to)
{
    for (size_t number = from; number < to; number++) {
        struct item item;
        CHECK(queue_has_items(&queue) && queue_take(&queue, &item, NULL));
        CHECK(number_of(item) == number);
        permits_give(&permits);
    }
}

static bool is_empty(void)
{
    struct item item;
    return !queue_take(&queue, &item, NULL) && !queue_has_items(&queue);
}

static size_t rings_held(void)
{
    size_t count = 0;
    for (struct ring *ring = queue.first ? queue.first : queue.oldest; ring; ring = ring->next)
        count++;
    return count;
}

/* --- One thread --- */

static void fill_and_drain(size_t capacity)
{
    for (size_t i = 0; i < capacity; i++)
        CHECK(offer(i));
    cr_assert_not(offer(capacity), "capacity %zu", capacity);
    cr_assert_eq(permits_waiting(&permits), capacity);
    take_in_order(0, capacity);
    cr_assert(is_empty());
    cr_assert_eq(permits_waiting(&permits), 0);
}

Test(queue, capacity_is_exact_and_order_is_kept)
{
    for (size_t i = 0; i < COUNT(bounded_capacities); i++) {
        set_up(bounded_capacities[i]);
        fill_and_drain(bounded_capacities[i]);
        fill_and_drain(bounded_capacities[i]);
        tear_down();
    }
}

Test(queue, a_preallocated_queue_never_grows)
{
    for (size_t i = 1; bounded_capacities[i] <= QUEUE_PREALLOCATED; i++) {
        size_t capacity = bounded_capacities[i];
        set_up(capacity);
        for (size_t passed = 0; passed < 3 * queue.first->size; passed += capacity)
            fill_and_drain(capacity);
        cr_assert_eq(rings_held(), 1, "capacity %zu", capacity);
        tear_down();
    }
}

Test(queue, a_larger_queue_grows_on_demand_and_then_stops)
{
    size_t capacity = QUEUE_PREALLOCATED + 1;
    set_up(capacity);
    cr_assert_lt(queue.first->size, capacity);
    fill_and_drain(capacity);
    fill_and_drain(capacity);
    size_t rings = rings_held();
    cr_assert_gt(rings, 1);
    for (int round = 0; round < 5; round++)
        fill_and_drain(capacity);
    cr_assert_eq(rings_held(), rings);
    cr_assert_eq(retired_count, 0);
    tear_down();
}

Test(queue, an_unbounded_queue_retires_the_rings_it_has_drained)
{
    set_up(SKUA_UNBOUNDED);
    size_t size = queue.oldest->size;
    for (size_t i = 0; i <= 10 * size; i++)
        CHECK(offer(i));
    cr_assert_eq(rings_held(), 11);
    cr_assert_eq(permits_waiting(&permits), 10 * size + 1);

    take_in_order(0, 4 * size + 1);
    cr_assert_eq(retired_count, 4);
    take_in_order(4 * size + 1, 10 * size + 1);
    cr_assert(is_empty());
    cr_assert_eq(retired_count, 10);
    cr_assert_eq(rings_held(), 1);
    tear_down();
}

Test(queue, an_unbounded_queue_that_keeps_up_allocates_nothing)
{
    set_up(SKUA_UNBOUNDED);
    size_t size = queue.oldest->size;
    for (size_t first = 0; first < 5 * size; first += size) {
        for (size_t i = 0; i < size; i++)
            CHECK(offer(first + i));
        take_in_order(first, first + size);
    }
    cr_assert_eq(rings_held() + retired_count, 1);
    tear_down();
}

static bool erase_first(size_t number)
{
    struct item item = numbered(number);
    return queue_erase_first(&queue, &item, &(struct erase_cursor){0});
}

Test(queue, erased_items_are_passed_over)
{
    set_up(SKUA_UNBOUNDED);
    size_t last = 2 * queue.oldest->size; /* in the third ring */
    for (size_t number = 0; number <= last; number++)
        CHECK(offer(number));

    cr_assert(queue_erase(&queue, &places[0]));
    cr_assert_not(queue_erase(&queue, &places[0]));
    cr_assert(erase_first(last));
    cr_assert_not(erase_first(last));

    take_in_order(1, last);
    cr_assert(is_empty());
    cr_assert_not(queue_erase(&queue, &places[1]), "its ring is retired");
    tear_down();
}

static void erase_and_tidy(size_t number)
{
    CHECK(queue_erase(&queue, &places[number]));
    permits_give(&permits);
    queue_tidy(&queue, permits_waiting(&permits));
}

Test(queue, compacting_keeps_the_order_and_the_places_of_live_items)
{
    set_up(COUNT(places));
    for (size_t number = 0; number < COUNT(places); number++)
        CHECK(offer(number));
    for (size_t number = COUNT(places); number-- > 0;)
        if (number % 100 != 0)
            erase_and_tidy(number);
    cr_assert_gt(queue.compactions, 1);
    cr_assert_leq(queue.erased, 10 + QUEUE_SPARE_ERASED);

    CHECK(offer(1));
    erase_and_tidy(500);
    cr_assert(erase_first(600));
    for (size_t number = 0; number < COUNT(places); number += 100)
        if (number != 500 && number != 600)
            take_in_order(number, number + 1);
    take_in_order(1, 2);
    cr_assert(is_empty());
    cr_assert_null(queue.front);
    tear_down();
}

Test(queue, erasing_behind_a_live_item_never_outgrows_the_first_ring)
{
    set_up(2);
    CHECK(offer(0));
    for (size_t round = 0; round < 10 * queue.first->size; round++) {
        CHECK(offer(1));
        erase_and_tidy(1);
    }
    cr_assert_eq(rings_held(), 1);
    take_in_order(0, 1);
    cr_assert(is_empty());
    tear_down();
}

/* Or else a worker whose job ends would keep its room from the next submit. */
Test(queue, nothing_seems_to_be_left_after_the_last_live_item)
{
    static const size_t erasures[] = {1, QUEUE_SPARE_ERASED + 2}; /* the second just compacts */
    for (size_t i = 0; i < COUNT(erasures); i++) {
        set_up(2);
        CHECK(offer(0));
        for (size_t round = 0; round < erasures[i]; round++) {
            CHECK(offer(1));
            erase_and_tidy(1);
        }
        cr_assert_eq(queue.front != NULL, i == 1);
        take_in_order(0, 1);
        cr_assert_not(queue_has_items(&queue));
        tear_down();
    }
}

static void search_in_vain(void)
{
    for (int round = 0; round < 20; round++)
        CHECK(!erase_first(SIZE_MAX));
}

Test(queue, long_searches_share_an_index_that_goes_with_the_backlog)
{
    set_up(SKUA_UNBOUNDED);
    size_t count = 3 * queue.oldest->size;
    for (size_t number = 0; number < count; number++)
        CHECK(offer(number));
    for (size_t number = 0; number < 100; number++)
        CHECK(erase_first(number));
    cr_assert_null(queue.index, "those were short");

    search_in_vain();
    cr_assert_eq(queue.index->count, count - 100);
    for (size_t number = count; number-- > count - 100;)
        CHECK(erase_first(number));
    cr_assert_eq(queue.index->count, count - 100, "no item is walked past twice");
    take_in_order(100, count - 100);
    cr_assert_null(queue.index);
    tear_down();
}

/* An array does the same. With few values most items have equals, of which the oldest must go. */
static void compare_with_an_array(size_t capacity, size_t values, unsigned seed)
{
    static size_t array[6000];
    size_t length = 0;
    set_up(capacity);
    for (unsigned step = 0; step < test_size(40000, 1000000); step++) {
        size_t number = COUNT(places) + (size_t)rand_r(&seed) % values;
        unsigned pushes = step / 10000 % 2 ? 3 : 7; /* of ten: the queue grows and shrinks */
        unsigned choice = (unsigned)rand_r(&seed) % 10;
        if (choice < pushes && length < COUNT(array)) {
            CHECK(offer(array[length++] = number));
            continue;
        }
        size_t gone = 0;
        if (choice == 9 && length > 0) {
            take_in_order(array[0], array[0] + 1);
        } else {
            while (gone < length && array[gone] != number)
                gone++;
            CHECK(erase_first(number) == (gone < length));
            if (gone == length)
                continue;
            permits_give(&permits);
            queue_tidy(&queue, permits_waiting(&permits));
        }
        memmove(&array[gone], &array[gone + 1], (--length - gone) * sizeof *array);
    }
    for (size_t i = 0; i < length; i++)
        take_in_order(array[i], array[i] + 1);
    cr_assert(is_empty());
    tear_down();
}

Test(queue, a_search_erases_the_oldest_equal_item_whatever_has_come_and_gone)
{
    for (size_t values = 30; values <= 3000; values *= 10) {
        compare_with_an_array(6000, values, 1);
        compare_with_an_array(QUEUE_PREALLOCATED + 1, values, 2);
        compare_with_an_array(SKUA_UNBOUNDED, values, 3);
    }
}

Test(queue, a_search_for_records_ends_at_its_limit)
{
    set_up(10);
    struct item record = {invert_fn(even_job), NULL};
    for (size_t number = 0; number < 3; number++) {
        CHECK(queue_push(&queue, (struct item){even_job, NULL}, NULL));
        CHECK(queue_push(&queue, (struct item){record.fn, (void *)number}, &places[number]));
    }
    struct erase_cursor cursor = {.limit = &places[1]};
    for (size_t number = 0; number < 2; number++)
        cr_assert(queue_erase_first(&queue, &record, &cursor) && (size_t)record.arg == number);
    cr_assert_not(queue_erase_first(&queue, &record, &cursor));
    tear_down();
}

static void take_with(struct take_cursor *take_cursor, size_t expected)
{
    struct item item;
    CHECK(queue_take(&queue, &item, take_cursor) && number_of(item) == expected);
}

Test(queue, a_take_cursor_spares_the_hint_and_tells_of_other_consumers)
{
    set_up(1000);
    struct take_cursor mine = {.looks_ahead = true};
    for (size_t number = 0; number < 100; number++)
        CHECK(offer(number));
    take_with(&mine, 0);
    take_with(&mine, 1);
    cr_assert_eq(queue.oldest->head, 0);
    cr_assert_not(mine.has_rivals);
    cr_assert_gt(number_of(mine.upcoming), 1);

    take_with(NULL, 2);
    take_with(&mine, 3);
    cr_assert(mine.has_rivals);
    for (size_t number = 4; number < 100; number++)
        take_with(&mine, number);
    cr_assert_not(mine.has_rivals);
    cr_assert_gt(queue.oldest->head, 90);
    cr_assert(is_empty());
    tear_down();
}

Test(queue, a_take_cursor_of_a_freed_ring_is_ignored_by_a_ring_at_the_same_address)
{
    set_up(1000);
    struct take_cursor stale = {.place = {queue.oldest, queue.oldest->serial + 1, 2}};
    for (size_t number = 0; number < 4; number++)
        CHECK(offer(number));
    take_with(&stale, 0);
    tear_down();
}

Test(permits, an_overdraft_enters_a_full_or_closed_room_and_is_paid_back_first)
{
    permits_init(&permits, 1);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_OK);
    cr_assert_eq(permits_take(&permits, PERMIT_OVERDRAWN), SKUA_OK);
    cr_assert_eq(permits_waiting(&permits), 2);
    permits_give(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_FULL);
    permits_give(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_OK);

    permits_close(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_OVERDRAWN), SKUA_OK);
    cr_assert(permits_are_closed(&permits));
    cr_assert_eq(permits_waiting(&permits), 2);
}

Test(permits, an_excess_job_enters_a_full_room_but_not_a_closed_one)
{
    permits_init(&permits, 0);
    cr_assert_eq(permits_take(&permits, PERMIT_EXCESS), SKUA_OK);
    cr_assert_eq(permits_take(&permits, PERMIT_EXCESS), SKUA_OK);
    permits_close(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_EXCESS), SKUA_SHUTDOWN);
    cr_assert_eq(permits_waiting(&permits), 2);
}

Test(permits, a_newcomer_may_leave_room_for_others)
{
    permits_init(&permits, 3);
    cr_assert_eq(permits_take_some(&permits, &(size_t){1}, 2), SKUA_OK);
    cr_assert_eq(permits_take_some(&permits, &(size_t){1}, 2), SKUA_FULL);
    cr_assert_eq(permits_take_some(&permits, &(size_t){1}, 1), SKUA_OK);
}

Test(permits, a_job_may_insist_on_an_idle_worker)
{
    permits_init(&permits, 3);
    cr_assert_eq(permits_take(&permits, PERMIT_IDLE), SKUA_FULL);
    permits_add_idle(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_IDLE), SKUA_OK);
    cr_assert_eq(permits_take(&permits, PERMIT_IDLE), SKUA_FULL);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_OK);
}

Test(permits, a_idle_permit_admits_one_more_job)
{
    for (size_t capacity = 0; capacity <= 3; capacity++) {
        set_up(capacity);
        permits_add_idle(&permits);
        cr_assert(permits_recall_idle(&permits));
        fill_and_drain(capacity);

        permits_add_idle(&permits);
        for (size_t i = 0; i <= capacity; i++)
            cr_assert(offer(i));
        cr_assert_not(offer(0));
        cr_assert_not(permits_recall_idle(&permits));
        cr_assert_eq(permits_waiting(&permits), capacity + 1);

        permits_use_idle(&permits);
        cr_assert_not(offer(0));
        cr_assert_eq(permits_waiting(&permits), capacity);
        tear_down();
    }
}

Test(permits, closing_refuses_jobs_but_not_a_recall)
{
    permits_init(&permits, 1);
    permits_add_idle(&permits);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_OK);
    cr_assert_not(permits_are_closed(&permits));
    permits_close(&permits);
    cr_assert(permits_are_closed(&permits));
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_SHUTDOWN);
    cr_assert(permits_recall_idle(&permits));
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_SHUTDOWN, "although it is also full");

    cr_assert_not(permits_are_unused(&permits));
    permits_depart(&permits, 1);
    cr_assert(permits_are_unused(&permits));
}

Test(permits, the_largest_capacity_counts_right)
{
    permits_init(&permits, PERMITS_MAX_CAPACITY);
    cr_assert_eq(permits_waiting(&permits), 0);
    cr_assert_eq(permits_take(&permits, PERMIT_ANY), SKUA_OK);
    cr_assert_eq(permits_waiting(&permits), 1);
}

/* Where a counter changes sign or wraps, whole or as a cell's state holds it. */
static const uint64_t wraps[] = {UINT64_C(1) << 59, UINT64_C(1) << 60, UINT64_C(1) << 63, 0};

static void start_just_below(uint64_t wrap)
{
    uint64_t size = queue.oldest->size;
    free(queue.oldest);
    queue.oldest = queue.newest = ring_create(size, wrap / size - 1);
    queue.first = queue.first ? queue.oldest : NULL;

    uint64_t start = wrap - 5 * PERMIT;
    permits.taken = permits.granted_seen = permits.departed_alone = start;
    permits.granted += start;
}

Test(queue, tickets_and_units_wrap)
{
    for (size_t i = 0; i < COUNT(wraps); i++) {
        set_up(3);
        start_just_below(wraps[i]);
        for (size_t round = 0; round < queue.oldest->size; round++)
            fill_and_drain(3);
        cr_assert_eq(rings_held(), 1);
        tear_down();
    }
}

Test(ring, a_full_ring_stays_open_unless_it_is_closed)
{
    struct ring *ring = ring_create(2, 0);
    struct item item;
    cr_assert(ring_push(ring, numbered(0), true, NULL) && ring_push(ring, numbered(1), true, NULL));
    cr_assert_not(ring_push(ring, numbered(2), false, NULL));
    cr_assert_eq(ring_take(ring, &item, (struct take){0}), RING_READY);
    cr_assert(ring_push(ring, numbered(2), false, NULL));

    cr_assert_not(ring_push(ring, numbered(3), true, NULL));
    for (size_t number = 1; number <= 2; number++) {
        cr_assert_eq(ring_peek(ring), RING_READY);
        cr_assert_eq(ring_take(ring, &item, (struct take){0}), RING_READY);
        cr_assert_eq(number_of(item), number);
        cr_assert_not(ring_push(ring, numbered(3), false, NULL));
    }
    cr_assert_eq(ring_peek(ring), RING_ENDED);
    cr_assert_eq(ring_take(ring, &item, (struct take){0}), RING_ENDED);
    free(ring);
}

/* --- Many threads --- */

enum {
    PRODUCERS = 4,
    CONSUMERS = 3
};

static struct traffic {
    struct gate start;
    size_t total;
    bool is_crowd;
    unsigned char *visits; /* plain memory: only the queue orders a producer before a consumer */
    atomic_size_t taken;
} traffic;

static void *produce(void *first)
{
    gate_meet(&traffic.start, PRODUCERS + CONSUMERS);
    for (size_t number = (size_t)first; number < traffic.total; number += PRODUCERS) {
        traffic.visits[number] = 1;
        while (!offer(number))
            thread_yield();
    }
    return NULL;
}

/* Like a worker, it lends while it finds nothing. */
static void *consume(void *unused)
{
    size_t at_least[PRODUCERS] = {0};
    bool lending = false;
    struct take_cursor take_cursor = {.is_in_crowd = traffic.is_crowd};
    gate_meet(&traffic.start, PRODUCERS + CONSUMERS);
    while (atomic_load_explicit(&traffic.taken, memory_order_relaxed) < traffic.total) {
        struct item item;
        if (!queue_take(&queue, &item, &take_cursor)) {
            if (!lending)
                permits_add_idle(&permits);
            lending = true;
            thread_yield();
            continue;
        }
        (lending ? permits_use_idle : permits_give)(&permits);
        lending = false;

        size_t number = number_of(item);
        CHECK(traffic.visits[number]++ == 1);
        /* One of a crowd may take over the item of another, which has stalled (R5). */
        CHECK(number + (traffic.is_crowd ? PRODUCERS * MOST_OVERTAKES : 0) >=
              at_least[number % PRODUCERS]);
        at_least[number % PRODUCERS] = number + 1;
        atomic_fetch_add_explicit(&traffic.taken, 1, memory_order_relaxed);
    }
    CHECK(!lending || permits_recall_idle(&permits));
    return unused;
}

static void run_traffic(size_t capacity, size_t total, bool is_crowd)
{
    set_up(capacity);
    start_just_below(0);
    traffic = (struct traffic){.start = GATE_INIT, .total = total, .visits = calloc(total, 1)};
    CHECK(traffic.visits);
    traffic.is_crowd = queue.oldest->is_crowded = permits.is_crowded = is_crowd;

    pthread_t threads[PRODUCERS + CONSUMERS];
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, i < PRODUCERS ? produce : consume, (void *)i) == 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);

    for (size_t number = 0; number < total; number++)
        CHECK(traffic.visits[number] == 2);
    cr_assert(is_empty());
    cr_assert_eq(permits_waiting(&permits), 0);
    /* A ring that was full for a moment keeps the successor that was made for it. */
    if (capacity == SKUA_UNBOUNDED)
        cr_assert_leq(rings_held(), 2);
    else if (capacity <= QUEUE_PREALLOCATED)
        cr_assert_eq(rings_held(), 1, "capacity %zu", capacity);
    if (capacity != SKUA_UNBOUNDED)
        fill_and_drain(capacity);
    free(traffic.visits);
    tear_down();
}

Test(queue, threads_pass_each_job_once_and_in_order)
{
    /* In a tiny queue each job takes a turn of the scheduler, which is slow on a busy machine. */
    for (size_t i = 0; i < COUNT(bounded_capacities); i++) {
        size_t capacity = bounded_capacities[i];
        run_traffic(capacity, capacity < 1000 ? test_size(1500, 50000) : test_size(200000, 5000000),
                    false);
    }
    run_traffic(SKUA_UNBOUNDED, test_size(200000, 5000000), false);
}

Test(queue, a_crowd_passes_each_job_once)
{
    run_traffic(1000, test_size(200000, 5000000), true);
    run_traffic(SKUA_UNBOUNDED, test_size(200000, 5000000), true);
}
