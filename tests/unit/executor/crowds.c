/* crowds.c: when many threads wait, an event wakes only those that it can serve, in order (P7). */
#include "probe.h"

#include <criterion/criterion.h>

#define CROWD 300

/* For each event: its waiter, the worker, and now and then a filter that matches by chance. */
#define SLEEPS_PER_EVENT 6

static skua_pool *pool;
static struct gate gates[CROWD];
static struct probe probes[CROWD];
static pthread_t threads[CROWD];
static atomic_size_t served;

/* Each thread is asleep before the next begins. */
static void gather(void *(*body)(void *))
{
    size_t asleep = sound_sleepers;
    for (size_t i = 0; i < CROWD; i++) {
        threads[i] = launch(body, (void *)i);
        await_sleepers(asleep + i + 1);
    }
    sleeps_begun = 0;
}

static void disperse(void)
{
    for (size_t i = 0; i < CROWD; i++)
        await(threads[i]);
    cr_assert_lt(sleeps_begun, SLEEPS_PER_EVENT * CROWD);
}

static void set_up(size_t capacity)
{
    skua_config config = shape(1, 1, capacity);
    config.policy = SKUA_BLOCK;
    pool = open_pool_with(config);
    for (size_t i = 0; i < CROWD; i++) {
        gates[i] = (struct gate)GATE_INIT;
        probes[i].gate = &gates[i];
    }
}

static void open_gates_in_turn(void)
{
    for (size_t i = 0; i < CROWD; i++) {
        gate_await_arrivals(&gates[i], 1);
        gate_open(&gates[i]);
        POLL_UNTIL(served > i);
    }
}

static void *submit(void *number)
{
    give(pool, &probes[(size_t)number]);
    served++;
    return NULL;
}

Test(crowd, of_producers_is_served_in_order)
{
    set_up(1);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    give_job(pool, do_nothing, NULL);
    gather(submit);
    gate_open(&gate);
    open_gates_in_turn();
    disperse();
    expect_all(probes, CROWD, SKUA_OK);
    close_pool(pool);
}

static void *get(void *number)
{
    expect(&probes[(size_t)number], SKUA_OK);
    served++;
    return NULL;
}

static void give_all(void)
{
    set_up(CROWD);
    for (size_t i = 0; i < CROWD; i++)
        give(pool, &probes[i]);
    gate_await_arrivals(&gates[0], 1);
}

/* Only the sleeps that follow a needless wake-up are counted. */
Test(crowd, of_getters_is_woken_one_by_one)
{
    give_all();
    gather(get);
    open_gates_in_turn();
    cr_assert_lt(sleeps_begun, CROWD / 2);
    disperse();
    close_pool(pool);
}

static skua_completions *queue;

static void *take(void *number)
{
    void *tag;
    CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, &tag) == SKUA_OK && tag == number);
    served++;
    return NULL;
}

Test(crowd, of_takers_is_served_in_order)
{
    give_all();
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    for (size_t i = 0; i < CROWD; i++)
        CHECK(skua_completions_add(queue, probes[i].future, (void *)i) == SKUA_OK);
    gather(take);
    open_gates_in_turn();
    disperse();
    skua_completions_destroy(queue);
    expect_all(probes, CROWD, SKUA_OK);
    close_pool(pool);
}

static int take_in_job(void *unused)
{
    CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
    served++;
    return unused != NULL;
}

Test(crowd, of_takers_in_a_fixed_pool_is_woken_one_by_one)
{
    give_all();
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    for (size_t i = 0; i < CROWD; i++)
        CHECK(skua_completions_add(queue, probes[i].future, NULL) == SKUA_OK);
    skua_pool *takers = open_pool_with(skua_config_fixed(CROWD));
    for (size_t i = 0; i < CROWD; i++)
        give_job(takers, take_in_job, NULL);
    await_sleepers(CROWD);
    sleeps_begun = 0;
    for (size_t i = 0; i < CROWD; i++) {
        gate_open(&gates[i]);
        POLL_UNTIL(served > i);
        await_sleepers(CROWD);
    }
    cr_assert_lt(sleeps_begun, SLEEPS_PER_EVENT * CROWD);
    close_pool(takers);
    skua_completions_destroy(queue);
    expect_all(probes, CROWD, SKUA_OK);
    close_pool(pool);
}

static void *await_idle(void *unused)
{
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    return unused;
}

Test(crowd, that_awaits_idleness_sleeps_while_jobs_come_and_go)
{
    pool = open_pool(2);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    gather(await_idle);
    for (size_t i = 0; i < CROWD / 4; i++) {
        in_job(pool, do_nothing, NULL);
        await_sleepers(CROWD + 1);
    }
    gate_open(&gate);
    disperse();
    close_pool(pool);
}

static void *submit_in_vain(void *number)
{
    CHECK(offer(pool, &probes[(size_t)number]) == SKUA_SHUTDOWN);
    return NULL;
}

Test(crowd, of_producers_is_let_go_by_a_shutdown)
{
    set_up(0);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    gather(submit_in_vain);
    skua_shutdown(pool);
    disperse();
    gate_open(&gate);
    close_pool(pool);
}

static void submit_on_release(void *unused)
{
    give_job(pool, do_nothing, unused);
}

static void await_idle_on_release(void *unused)
{
    await_idle(unused);
}

static void *cancel(void *future)
{
    CHECK(skua_future_cancel(future));
    return NULL;
}

/* The first release waits, and so comes to the second follow-up, whose release waits too. */
static void wait_in_two_releases(void (*release)(void *))
{
    set_up(0);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    skua_pool *other = open_pool(1);
    skua_job job = {.fn = do_nothing};
    skua_future *leader;
    CHECK(skua_schedule(other, &job, &(skua_timer){.delay_ns = 1000000 * MS}, &leader) == SKUA_OK);
    job.release = release;
    for (int i = 0; i < 2; i++)
        CHECK(skua_future_then(leader, other, &job, NULL) == SKUA_OK);
    pthread_t thread = launch(cancel, leader);
    POLL_UNTIL(skua_pool_stats(other).cancelled == 3);
    await_sleepers(1);
    gate_open(&gate);
    await(thread);
    skua_future_release(leader);
    close_pool(other);
    close_pool(pool);
}

Test(crowd, has_no_thread_that_waits_behind_itself)
{
    wait_in_two_releases(submit_on_release);
    wait_in_two_releases(await_idle_on_release);
}
