/* stream_refusals.c: wrong callers, bad configs and a lack of memory. */
#include "squares.h"

#include <criterion/criterion.h>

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

Test(stream_refusals, refuses_its_callbacks_and_other_threads)
{
    skua_stream_config config = squares(4);
    config.map = push_from_map;
    config.deliver = push_from_delivery;
    open_stream(NULL, config);
    on_threads(1, push_from_elsewhere, NULL);
    CHECK(skua_stream_push(stream, NULL) == SKUA_INVALID && push(100) == SKUA_OK);
    close_stream(SKUA_OK);
}

Test(stream_refusals, refuses_bad_configs)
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

Test(stream_refusals, fails_cleanly_at_each_allocation_and_makes_none_for_an_item)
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
