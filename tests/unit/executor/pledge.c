#include "pledge.h"

struct pledge make_pledge(skua_pool *pool)
{
    struct pledge pledge;
    CHECK(skua_promise_create(pool, &pledge.promise, &pledge.future) == SKUA_OK);
    return pledge;
}

void keep(struct pledge pledge, int code)
{
    CHECK(skua_promise_settle(pledge.promise, code, NULL, NULL));
}

void release_pledge(struct pledge pledge)
{
    skua_promise_release(pledge.promise);
    skua_future_release(pledge.future);
}

int keep_promise(void *promise)
{
    CHECK(skua_promise_settle(promise, 0, NULL, NULL));
    return 0;
}

skua_future *all_of(skua_future *const *futures, size_t count)
{
    skua_future *all;
    CHECK(skua_when_all(futures, count, &all) == SKUA_OK);
    return all;
}

skua_future *any_of(skua_future *const *futures, size_t count)
{
    skua_future *any;
    CHECK(skua_when_any(futures, count, &any) == SKUA_OK);
    return any;
}

skua_future *submitted(skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_future *future;
    CHECK(skua_submit(pool, fn, arg, &future) == SKUA_OK);
    return future;
}

skua_future *after(skua_future *leader, skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_future *next;
    CHECK(skua_future_then(leader, pool, &(skua_job){.fn = fn, .arg = arg}, &next) == SKUA_OK);
    return next;
}

void release_each(skua_future *const *futures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        skua_future_release(futures[i]);
}

void check_outcome(skua_future *future, skua_status status, int code)
{
    int seen = -1;
    skua_status reported = skua_future_get(future, SKUA_FOREVER, &seen);
    if (reported != status || seen != code)
        FAIL("status %d and code %d, not %d and %d", reported, seen, status, code);
}

bool is_pending(skua_future *future)
{
    return skua_future_state(future) < SKUA_JOB_DONE;
}

atomic_int unread;

static void add_unread(const skua_job *job, int code, void *arg)
{
    (void)job;
    (void)arg;
    unread += code;
}

skua_pool *open_listening_pool(void)
{
    skua_config config = shape(1, 1, SKUA_UNBOUNDED);
    config.hooks.on_failure = add_unread;
    return open_pool_with(config);
}

void count_destruction(void *count)
{
    ++*(atomic_uint *)count;
}
