/* stream.c: a stream's order, window and scratch, and the places where it can run. */
#include "squares.h"

#include <criterion/criterion.h>
#include <stdalign.h>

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

static int map_a_thousand(void *pool)
{
    open_stream(pool, squares(16));
    CHECK(push(1000) == SKUA_OK);
    close_stream(SKUA_OK);
    return 0;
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
