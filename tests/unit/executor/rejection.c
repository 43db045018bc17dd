/* rejection.c: what a full pool does with a job. */
#include "probe.h"

#include <criterion/criterion.h>

static struct full full;
static struct probe extra;

Test(policy, abort_refuses)
{
    fill(&full, SKUA_ABORT);
    CHECK(offer(full.pool, &extra) == SKUA_FULL);
    CHECK(skua_pool_stats(full.pool).refused == 1);
    finish(&full, SKUA_OK);
}

Test(policy, caller_runs_it_at_once)
{
    fill(&full, SKUA_CALLER_RUNS);
    extra.code = 3;
    give(full.pool, &extra);
    CHECK(ran_here(&extra));
    skua_stats stats = skua_pool_stats(full.pool);
    CHECK(stats.caller_ran == 1 && stats.failed == 1 && stats.completed == 0);
    expect(&extra, SKUA_FAILED);
    finish(&full, SKUA_OK);
}

Test(policy, discard_settles_the_new_job)
{
    fill(&full, SKUA_ABORT);
    CHECK(skua_pool_set_policy(full.pool, SKUA_DISCARD) == SKUA_OK);
    give(full.pool, &extra);
    CHECK(skua_future_state(extra.future) == SKUA_JOB_DROPPED);
    CHECK(!skua_future_cancel(extra.future));
    expect(&extra, SKUA_DROPPED);
    CHECK(skua_pool_stats(full.pool).dropped == 1);
    finish(&full, SKUA_OK);
}

Test(policy, discard_oldest_settles_its_victim)
{
    fill(&full, SKUA_DISCARD_OLDEST);
    give(full.pool, &extra);
    CHECK(skua_future_state(full.waiting.future) == SKUA_JOB_DROPPED);
    finish(&full, SKUA_DROPPED);
    expect(&extra, SKUA_OK);
}

Test(policy, discard_oldest_without_a_queue_drops_the_new_job)
{
    skua_config config = shape(1, 1, 0);
    config.policy = SKUA_DISCARD_OLDEST;
    skua_pool *pool = open_pool_with(config);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    give(pool, &extra);
    expect(&extra, SKUA_DROPPED);
    gate_open(&gate);
    close_pool(pool);
}

Test(policy, none_accepts_after_shutdown)
{
    for (skua_policy policy = SKUA_ABORT; policy < SKUA_CUSTOM; policy++) {
        fill(&full, policy);
        skua_shutdown(full.pool);
        CHECK(offer(full.pool, &extra) == SKUA_SHUTDOWN);
        finish(&full, SKUA_OK);
    }
}

static void *offer_extra(void *status)
{
    CHECK(offer(full.pool, &extra) == (skua_status)(intptr_t)status);
    return NULL;
}

static pthread_t block_until(skua_status status)
{
    fill(&full, SKUA_BLOCK);
    pthread_t producer = launch(offer_extra, (void *)(intptr_t)status);
    await_sleepers(1);
    return producer;
}

Test(block, ends_when_a_worker_makes_room)
{
    pthread_t producer = block_until(SKUA_OK);
    gate_open(&full.gate);
    await(producer);
    expect(&extra, SKUA_OK);
    CHECK(extra.turn == 3);
    finish(&full, SKUA_OK);
}

Test(block, ends_when_a_cancel_makes_room)
{
    pthread_t producer = block_until(SKUA_OK);
    CHECK(skua_future_cancel(full.waiting.future));
    await(producer);
    finish(&full, SKUA_CANCELLED);
    expect(&extra, SKUA_OK);
}

Test(block, ends_when_the_pool_may_grow)
{
    pthread_t producer = block_until(SKUA_OK);
    CHECK(skua_pool_resize(full.pool, 1, 2) == SKUA_OK);
    await(producer);
    expect(&extra, SKUA_OK);
    finish(&full, SKUA_OK);
}

Test(block, ends_at_shutdown)
{
    pthread_t producer = block_until(SKUA_SHUTDOWN);
    skua_shutdown(full.pool);
    await(producer);
    finish(&full, SKUA_OK);
}

Test(block, ends_at_its_time_out)
{
    skua_config config = shape(1, 1, 1);
    config.policy = SKUA_BLOCK;
    config.block_timeout_ns = BRIEF;
    fill_with(&full, config);
    int64_t began = monotonic_ns();
    CHECK(offer(full.pool, &extra) == SKUA_TIMEOUT);
    CHECK(monotonic_ns() - began >= BRIEF);
    finish(&full, SKUA_OK);
}

static int be_stopped_in_offer(void *unused)
{
    (void)unused;
    return offer(full.pool, &extra) != SKUA_STOPPED;
}

Test(block, ends_at_a_stop_request)
{
    fill(&full, SKUA_BLOCK);
    skua_pool *other = open_pool(1);
    in_stopped_job(other, be_stopped_in_offer, NULL);
    close_pool(other);
    finish(&full, SKUA_OK);
}

static skua_status reasons[2];
static size_t rejections;

/* Passes the job to `other`, or without one takes it. */
static skua_status handle(skua_pool *pool, skua_status reason, const skua_job *job,
                          skua_future **future, void *other)
{
    CHECK(pool == full.pool && job->fn == probe_run && rejections < LENGTH(reasons));
    reasons[rejections++] = reason;
    (void)skua_pool_stats(pool); /* takes the pool's lock */
    return other ? skua_submit_with(other, job, future) : SKUA_OK;
}

static void fill_with_handler(skua_pool *other)
{
    skua_config config = shape(1, 1, 1);
    config.policy = SKUA_CUSTOM;
    config.hooks = (skua_hooks){.on_reject = handle, .arg = other};
    fill_with(&full, config);
}

Test(handler, is_told_why_and_can_pass_the_job_on)
{
    skua_pool *other = open_pool(1);
    fill_with_handler(other);
    give(full.pool, &extra);
    expect(&extra, SKUA_OK);
    skua_shutdown(full.pool);
    skua_shutdown(other);
    CHECK(skua_execute(full.pool, probe_run, &extra) == SKUA_SHUTDOWN);
    CHECK(reasons[0] == SKUA_FULL && reasons[1] == SKUA_SHUTDOWN);
    finish(&full, SKUA_OK);
    close_pool(other);
}

Test(handler, that_keeps_the_job_leaves_a_dropped_future)
{
    fill_with_handler(NULL);
    give(full.pool, &extra);
    CHECK(skua_future_get(extra.future, 0, NULL) == SKUA_DROPPED);
    skua_future_release(extra.future);
    finish(&full, SKUA_OK);
    CHECK(extra.runs == 0 && extra.releases == 0);
}

Test(handler, hears_of_a_lack_of_memory)
{
    fill_with_handler(NULL);
    skua_job job = probe_job(&extra);
    heap_is_exhausted = true;
    CHECK(skua_submit_with(full.pool, &job, NULL) == SKUA_OK);
    heap_is_exhausted = false;
    CHECK(reasons[0] == SKUA_NO_RESOURCES && skua_pool_stats(full.pool).refused == 1);
    finish(&full, SKUA_OK);
}

Test(handler, can_pass_on_the_winner_of_an_invoke_any)
{
    skua_pool *other = open_pool(1);
    fill_with_handler(other);
    struct probe failing = {.code = 1};
    skua_job jobs[] = {probe_job(&failing), probe_job(&extra)};
    size_t index = 0;
    CHECK(skua_invoke_any(full.pool, jobs, 2, 30000 * MS, &index, NULL) == SKUA_OK && index == 1);
    finish(&full, SKUA_OK);
    close_pool(other);
}

Test(try_submit, ignores_every_policy)
{
    fill_with_handler(NULL);
    skua_job job = probe_job(&extra);
    for (skua_policy policy = SKUA_ABORT; policy <= SKUA_CUSTOM; policy++) {
        CHECK(skua_pool_set_policy(full.pool, policy) == SKUA_OK);
        CHECK(skua_try_submit(full.pool, &job, &extra.future) == SKUA_FULL && !extra.future);
    }
    CHECK(rejections == 0 && extra.runs == 0 && extra.releases == 0);
    CHECK(skua_future_cancel(full.waiting.future));
    CHECK(skua_try_submit(full.pool, &job, &extra.future) == SKUA_OK);
    finish(&full, SKUA_CANCELLED);
    expect(&extra, SKUA_OK);
}
