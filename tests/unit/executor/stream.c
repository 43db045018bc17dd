/* stream.c: the ordered map. */
#include "probe.h"

#include <criterion/criterion.h>
#include <stdalign.h>

#define NONE SIZE_MAX

struct item {
    size_t number;
    size_t square;
};

/* The item that each of these happens to. */
static size_t gated = NONE;
static size_t sleeping = NONE;
static size_t failing[] = {NONE, NONE};
static size_t undeliverable = NONE;

static struct gate gate = GATE_INIT;
static skua_stream *stream;
static pthread_t creator;
static atomic_size_t begun, mapped;
static size_t pushed, delivered, released;
static int code = -1;

static int square(void *arg, void *scratch, void *context)
{
    struct item *item = arg;
    CHECK(context == &stream && scratch && (uintptr_t)arg % alignof(max_align_t) == 0);
    begun++;
    if (item->number == gated)
        gate_wait(&gate);
    if (item->number == sleeping)
        CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
    else
        item->square = item->number * item->number;
    mapped++;
    return item->number == failing[0] || item->number == failing[1] ? (int)item->number : 0;
}

static int receive(void *arg, void *context)
{
    const struct item *item = arg;
    CHECK(context == &stream && pthread_equal(creator, pthread_self()));
    CHECK(item->number == delivered++ && item->square == item->number * item->number);
    return item->number == undeliverable ? -7 : 0;
}

static void let_go(void *arg, void *context)
{
    CHECK(context == &stream && pthread_equal(creator, pthread_self()));
    CHECK(((struct item *)arg)->number == released++);
}

static skua_stream_config squares(size_t window)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = square;
    config.deliver = receive;
    config.release = let_go;
    config.arg = (void *)&stream;
    config.item_size = sizeof(struct item);
    config.window = window;
    return config;
}

static void open_stream(skua_pool *pool, skua_stream_config config)
{
    begun = mapped = pushed = delivered = released = 0;
    creator = pthread_self();
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
}

static skua_status push(size_t count)
{
    for (; count > 0; count--, pushed++) {
        skua_status status = skua_stream_push(stream, &(struct item){.number = pushed});
        if (status != SKUA_OK)
            return status;
    }
    return SKUA_OK;
}

static void close_stream(skua_status status)
{
    CHECK(skua_stream_flush(stream, &code) == status);
    CHECK(released == pushed && begun == mapped);
    CHECK(status == SKUA_OK ? delivered == pushed && mapped == pushed : push(1) == status);
    skua_stream_destroy(stream);
    CHECK(released == pushed);
}

static int map_a_thousand(void *pool)
{
    open_stream(pool, squares(16));
    CHECK(push(1000) == SKUA_OK);
    close_stream(SKUA_OK);
    return 0;
}

Test(stream, delivers_in_order_within_its_window)
{
    const size_t windows[] = {1, 2, 7, 100, SKUA_AUTO};
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t i = 0; i < LENGTH(windows); i++) {
            open_stream(pool, squares(windows[i]));
            while (pushed < test_size(3000, 300000))
                CHECK(push(1) == SKUA_OK && pushed - released <= windows[i]);
            close_stream(SKUA_OK);
            CHECK(code == 0);
        }
        close_pool(pool);
    }
}

Test(stream, goes_on_after_a_flush)
{
    open_stream(NULL, squares(8));
    for (size_t count = 0; count < 20; count++) {
        CHECK(push(count) == SKUA_OK && skua_stream_flush(stream, NULL) == SKUA_OK);
        CHECK(delivered == pushed);
    }
    close_stream(SKUA_OK);
}

Test(stream, maps_while_its_creator_is_away)
{
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(64));
    for (size_t round = 0; round < 60; round++) {
        CHECK(push(1 + round % 9) == SKUA_OK);
        POLL_UNTIL(mapped == pushed);
        if (round % 10 == 0)
            await_sleepers(1);
    }
    close_stream(SKUA_OK);
    close_pool(pool);
}

static int wait_until_all_are_mapped(void *arg)
{
    POLL_UNTIL(mapped == pushed);
    return arg != NULL;
}

Test(stream, maps_in_a_pool_of_one_while_its_creator_is_in_a_blocking_region)
{
    skua_pool *pool = open_pool(1);
    open_stream(pool, squares(64));
    CHECK(push(10) == SKUA_OK && skua_blocking(wait_until_all_are_mapped, NULL) == 0);
    close_stream(SKUA_OK);
    close_pool(pool);
}

static void *open_gate_behind_a_full_window(void *window)
{
    POLL_UNTIL(mapped == *(size_t *)window - 1);
    await_sleepers(1);
    CHECK(begun == *(size_t *)window);
    gate_open(&gate);
    return NULL;
}

Test(stream, counts_mapped_items_behind_a_slow_one)
{
    size_t window = 5;
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(window));
    gated = 0;
    CHECK(push(1) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    pthread_t opener = launch(open_gate_behind_a_full_window, &window);
    CHECK(push(50) == SKUA_OK);
    await(opener);
    close_stream(SKUA_OK);
    close_pool(pool);
}

Test(stream, ends_at_the_first_failure_in_input_order)
{
    skua_pool *pool = open_pool(3);
    open_stream(pool, squares(8));
    gated = failing[0] = 1;
    failing[1] = 2;
    CHECK(push(2) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(push(1) == SKUA_OK);
    POLL_UNTIL(mapped == 2);
    gate_open(&gate);
    CHECK(push(100) == SKUA_FAILED);
    close_stream(SKUA_FAILED);
    CHECK(code == 1 && delivered == 1);
    close_pool(pool);
}

Test(stream, delivers_all_before_a_failure_anywhere_in_a_batch)
{
    skua_pool *pool = open_pool(3);
    for (failing[0] = 1; failing[0] < 300; failing[0]++) {
        open_stream(pool, squares(120));
        CHECK(push(NONE) == SKUA_FAILED);
        close_stream(SKUA_FAILED);
        CHECK(delivered == failing[0] && code == (int)failing[0]);
    }
    close_pool(pool);
}

static void *open_gate_when_the_creator_sleeps(void *arg)
{
    await_sleepers(3); /* with the second map, and the worker that has nothing to do */
    gate_open(&gate);
    return arg;
}

Test(stream, asks_later_maps_to_stop_when_a_delivery_fails)
{
    skua_pool *pool = open_pool(3);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    open_stream(pool, squares(4));
    gated = undeliverable = 0;
    sleeping = 1;
    CHECK(push(2) == SKUA_OK);
    POLL_UNTIL(begun == 2);
    pthread_t opener = launch(open_gate_when_the_creator_sleeps, NULL);
    close_stream(SKUA_FAILED);
    await(opener);
    CHECK(code == -7 && delivered == 1);
    close_pool(pool);
}

static void *cancel_when_all_sleep(void *arg)
{
    await_sleepers(2);
    skua_stream_cancel(stream);
    return arg;
}

Test(stream, is_cancelled_from_another_thread)
{
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(4));
    sleeping = 0;
    pthread_t canceller = launch(cancel_when_all_sleep, NULL);
    CHECK(push(NONE) == SKUA_CANCELLED);
    await(canceller);
    close_stream(SKUA_CANCELLED);
    CHECK(code == 0 && delivered == 0);
    close_pool(pool);
}

Test(stream, stops_a_running_map_at_its_deadline)
{
    skua_pool *pool = open_pool(2);
    skua_stream_config config = squares(4);
    config.timeout_ns = 10 * BRIEF;
    sleeping = 0;
    int64_t deadline = monotonic_ns() + config.timeout_ns;
    open_stream(pool, config);
    (void)push(1);
    POLL_UNTIL(begun == 1 || monotonic_ns() > deadline + config.timeout_ns);
    close_stream(SKUA_TIMEOUT);
    CHECK(monotonic_ns() >= deadline && delivered == 0);
    close_pool(pool);
}

Test(stream, that_never_waits_still_meets_its_deadline)
{
    skua_stream_config config = squares(SKUA_AUTO);
    config.timeout_ns = BRIEF;
    open_stream(NULL, config);
    CHECK(push(NONE) == SKUA_TIMEOUT);
    close_stream(SKUA_TIMEOUT);
}

static int push_until_stopped(void *arg)
{
    open_stream(arg, squares(8));
    CHECK(push(NONE) == SKUA_STOPPED);
    close_stream(SKUA_STOPPED);
    return 0;
}

Test(stream, ends_when_its_job_is_asked_to_stop)
{
    skua_pool *pool = open_pool(2);
    sleeping = 100;
    skua_future *job;
    CHECK(skua_submit(pool, push_until_stopped, NULL, &job) == SKUA_OK);
    POLL_UNTIL(begun > sleeping);
    CHECK(!skua_future_cancel(job) && skua_future_get(job, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(delivered <= sleeping);
    skua_future_release(job);
    close_pool(pool);
}

Test(stream, is_destroyed_without_further_deliveries)
{
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(8));
    sleeping = 0;
    CHECK(push(8) == SKUA_OK);
    POLL_UNTIL(begun > 0);
    skua_stream_destroy(stream);
    CHECK(delivered == 0 && released == 8 && mapped == begun);
    close_pool(pool);
}

Test(stream, works_in_a_job_of_its_own_pool)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        in_job(pool, map_a_thousand, pool);
        close_pool(pool);
    }
}

Test(stream, works_beside_a_full_queue_and_after_shutdown)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    map_a_thousand(full.pool);
    skua_shutdown(full.pool);
    map_a_thousand(full.pool);
    finish(&full, SKUA_OK);
}

Test(stream, works_when_no_thread_can_start)
{
    skua_pool *pool = open_pool(4);
    supply_limit(&thread_supply, 0);
    map_a_thousand(pool);
    CHECK(thread_supply.refusals > 0);
    close_pool(pool);
}

static int run_a_loop(void *item, void *scratch, void *context)
{
    check_loop(NULL, 200);
    return square(item, scratch, context);
}

Test(stream, has_maps_that_run_loops)
{
    skua_pool *pool = open_pool(4);
    skua_stream_config config = squares(3);
    config.map = run_a_loop;
    open_stream(pool, config);
    CHECK(push(300) == SKUA_OK);
    close_stream(SKUA_OK);
    close_pool(pool);
}

static size_t scratches, counted;

static int count_in_scratch(void *item, void *scratch, void *context)
{
    size_t *count = scratch;
    if (*count == 0)
        gate_meet(&gate, 3);
    ++*count;
    return square(item, scratch, context);
}

static void add_up_scratch(void *scratch, void *context)
{
    CHECK(context == &stream && *(size_t *)scratch > 0);
    scratches++;
    counted += *(size_t *)scratch;
}

Test(stream, gives_each_participant_its_own_scratch)
{
    skua_pool *pool = open_pool(8);
    skua_stream_config config = squares(SKUA_AUTO);
    config.map = count_in_scratch;
    config.max_participants = 3;
    config.scratch_size = 100 * sizeof(size_t);
    config.release_scratch = add_up_scratch;
    open_stream(pool, config);
    CHECK(push(20000) == SKUA_OK);
    close_stream(SKUA_OK);
    CHECK(scratches == 3 && counted == pushed);

    open_stream(pool, config);
    close_stream(SKUA_OK);
    CHECK(scratches == 3);
    close_pool(pool);
}

Test(stream, passes_pointers_when_items_have_no_size)
{
    static alignas(max_align_t) struct item items[50];
    skua_stream_config config = squares(4);
    config.item_size = 0;
    open_stream(NULL, config);
    for (; pushed < LENGTH(items); pushed++) {
        items[pushed].number = pushed;
        CHECK(skua_stream_push(stream, &items[pushed]) == SKUA_OK);
    }
    close_stream(SKUA_OK);
    CHECK(items[7].square == 49);
}

static void check_refused(skua_status status)
{
    CHECK(skua_stream_push(stream, &(struct item){0}) == status);
    CHECK(skua_stream_flush(stream, NULL) == status);
}

static int push_from_map(void *item, void *scratch, void *context)
{
    check_refused(SKUA_DEADLOCK);
    return square(item, scratch, context);
}

static int push_from_delivery(void *item, void *context)
{
    check_refused(SKUA_DEADLOCK);
    return receive(item, context);
}

static void *push_from_elsewhere(void *arg)
{
    check_refused(SKUA_INVALID);
    return arg;
}

Test(stream, refuses_its_callbacks_and_other_threads)
{
    skua_stream_config config = squares(4);
    config.map = push_from_map;
    config.deliver = push_from_delivery;
    open_stream(NULL, config);
    on_threads(1, push_from_elsewhere, NULL);
    CHECK(skua_stream_push(stream, NULL) == SKUA_INVALID && push(100) == SKUA_OK);
    close_stream(SKUA_OK);
}

Test(stream, refuses_bad_configs)
{
    skua_stream_config bad[] = {squares(0), squares(1), squares(1),
                                squares(1), squares(1), squares(SIZE_MAX / 4),
                                squares(1), squares(1)};
    bad[1].map = NULL;
    bad[2].deliver = NULL;
    bad[3].size_ = 0;
    bad[4].size_ += 8;
    bad[6].item_size = SIZE_MAX;
    bad[7].scratch_size = SIZE_MAX;
    for (size_t i = 0; i < LENGTH(bad); i++)
        CHECK(skua_stream_create(&stream, NULL, &bad[i]) == SKUA_INVALID);
    CHECK(skua_stream_create(&stream, NULL, NULL) == SKUA_INVALID && !stream);
    check_refused(SKUA_INVALID);
    skua_stream_cancel(NULL);
    skua_stream_destroy(NULL);
}

Test(stream, fails_cleanly_at_each_allocation_and_makes_none_for_an_item)
{
    skua_stream_config config = squares(8);
    skua_status status = SKUA_NO_RESOURCES;
    for (size_t granted = 0; status != SKUA_OK; granted++) {
        skua_pool *pool = open_pool(1);
        supply_limit(&memory_supply, granted);
        status = skua_stream_create(&stream, pool, &config);
        CHECK(status == SKUA_OK ? granted > 0 : status == SKUA_NO_RESOURCES && !stream);
        if (status == SKUA_OK) {
            size_t requests = memory_supply.requests;
            heap_is_exhausted = true;
            creator = pthread_self();
            CHECK(push(1000) == SKUA_OK && memory_supply.requests == requests);
            close_stream(SKUA_OK);
            heap_is_exhausted = false;
        }
        supply_restore(&memory_supply);
        close_pool(pool);
    }
}
