/* as_outside.c: a wait inside a pool has the result, the stop and the deadline that it would have
 * outside (P11). Each test runs on a pool of one thread, with spares and with a stated maximum. */
#include "probe.h"

#include "executor/job.h"

#include <criterion/criterion.h>

static skua_config elastic(void)
{
    return shape(1, SKUA_AUTO, 4);
}

static void on_pool(skua_config config, int (*fn)(void *))
{
    skua_pool *pool = open_pool_with(config);
    in_job(pool, fn, NULL);
    if (config.max_threads != SKUA_AUTO)
        CHECK(skua_pool_stats(pool).peak_threads <= config.max_threads);
    close_pool(pool);
}

static void on_either_pool(int (*fn)(void *))
{
    on_pool(elastic(), fn);
    on_pool(shape(1, 1, 4), fn);
}

static int get_a_follow_up(void *unused)
{
    struct probe links[2] = {0};
    skua_job second = probe_job(&links[1]);
    give(unused, &links[0]);
    CHECK(skua_future_then(links[0].future, NULL, &second, &links[1].future) == SKUA_OK);
    expect(&links[1], SKUA_OK);
    expect(&links[0], SKUA_OK);
    return 0;
}

Test(as_outside, a_get_sees_through_a_follow_up)
{
    on_either_pool(get_a_follow_up);
}

static int count_down(void *left)
{
    return --*(int *)left == 0;
}

static int get_a_periodic_timer(void *unused)
{
    int left = 3;
    skua_future *future;
    skua_job job = {.fn = count_down, .arg = &left};
    CHECK(skua_schedule(unused, &job, &(skua_timer){.period_ns = 1}, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_FAILED && left == 0);
    skua_future_release(future);
    return 0;
}

Test(as_outside, a_get_outlasts_a_periodic_timer)
{
    on_either_pool(get_a_periodic_timer);
}

static int take_completions(void *unused)
{
    skua_completions *queue;
    struct probe probes[3] = {0};
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    for (size_t i = 0; i < LENGTH(probes); i++) {
        give(unused, &probes[i]);
        CHECK(skua_completions_add(queue, probes[i].future, NULL) == SKUA_OK);
    }
    for (size_t i = 0; i < LENGTH(probes); i++)
        CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
    expect_all(probes, LENGTH(probes), SKUA_OK);
    skua_completions_destroy(queue);
    return 0;
}

Test(as_outside, a_take_gets_the_jobs_of_its_own_pool)
{
    on_either_pool(take_completions);
}

static int race_slow_and_quick(void *unused)
{
    struct probe slow = {.sleeps = true};
    struct probe quick = {0};
    give(unused, &slow);
    give(unused, &quick);
    size_t index;
    skua_future *futures[] = {slow.future, quick.future};
    CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK && index == 1);
    bool was_waiting = skua_future_cancel(slow.future);
    expect(&slow, was_waiting ? SKUA_CANCELLED : SKUA_OK);
    expect(&quick, SKUA_OK);
    return 0;
}

Test(as_outside, a_wait_for_any_leaves_its_jobs_to_other_threads)
{
    on_pool(shape(2, SKUA_AUTO, 4), race_slow_and_quick);
    skua_pool *pool = open_pool(3);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    in_job(pool, race_slow_and_quick, NULL);
    close_pool(pool);
}

static int get_with_a_time_out(void *unused)
{
    struct probe quick = {0};
    struct probe endless = {.sleeps = true};
    give(unused, &quick);
    CHECK(skua_future_get(quick.future, 3600000 * MS, NULL) == SKUA_OK);
    expect(&quick, SKUA_OK);
    give(unused, &endless);
    CHECK(skua_future_get(endless.future, BRIEF, NULL) == SKUA_TIMEOUT);
    expect(&endless, skua_future_cancel(endless.future) ? SKUA_CANCELLED : SKUA_OK);
    return 0;
}

Test(as_outside, a_timed_get_ends_with_its_job_or_its_deadline)
{
    on_pool(elastic(), get_with_a_time_out);
}

/* Run fn(arg) in a job, and cancel that job once `gate` has had an arrival. It must return 0. */
static void cancel_at(skua_pool *pool, struct gate *gate, int (*fn)(void *), void *arg)
{
    skua_future *parent;
    CHECK(skua_submit(pool, fn, arg, &parent) == SKUA_OK);
    gate_await_arrivals(gate, 1);
    CHECK(!skua_future_cancel(parent));
    CHECK(skua_future_get(parent, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(parent);
}

static int get_until_stopped(void *child)
{
    struct probe *probe = child;
    give(NULL, probe);
    return skua_future_get(probe->future, SKUA_FOREVER, NULL) != SKUA_STOPPED;
}

Test(as_outside, a_stop_request_ends_a_get_and_leaves_its_job_alone)
{
    skua_pool *pool = open_pool_with(elastic());
    struct gate gate = GATE_INIT;
    struct probe child = {.gate = &gate};
    cancel_at(pool, &gate, get_until_stopped, &child);
    gate_open(&gate);
    expect(&child, SKUA_OK);
    CHECK(!child.saw_stop);
    close_pool(pool);
}

static struct gate started = GATE_INIT;

static int sleep_until_stopped(void *unused)
{
    (void)unused;
    gate_arrive(&started);
    return skua_sleep(SKUA_FOREVER) != SKUA_STOPPED;
}

static int descend(void *levels)
{
    if ((size_t)levels == 0)
        return sleep_until_stopped(NULL);
    skua_future *child;
    CHECK(skua_submit(NULL, descend, (void *)((size_t)levels - 1), &child) == SKUA_OK);
    CHECK(skua_future_get(child, SKUA_FOREVER, NULL) == SKUA_STOPPED);
    skua_future_cancel(child);
    CHECK(skua_future_get(child, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(child);
    return 0;
}

Test(as_outside, a_cancel_reaches_the_bottom_of_a_recursion)
{
    skua_pool *pool = open_pool_with(elastic());
    cancel_at(pool, &started, descend, (void *)100);
    CHECK(skua_pool_stats(pool).peak_threads < 10);
    close_pool(pool);
}

static const skua_job endless_jobs[8] = {
    {.fn = sleep_until_stopped}, {.fn = sleep_until_stopped}, {.fn = sleep_until_stopped},
    {.fn = sleep_until_stopped}, {.fn = sleep_until_stopped}, {.fn = sleep_until_stopped},
    {.fn = sleep_until_stopped}, {.fn = sleep_until_stopped},
};

/* The first two fit into the queue, and all eight do not. */
static size_t batch_size;
static bool wants_any;

static skua_status invoke(skua_pool *pool, int64_t timeout_ns)
{
    return wants_any ? skua_invoke_any(pool, endless_jobs, batch_size, timeout_ns, NULL, NULL)
                     : skua_invoke_all(pool, endless_jobs, batch_size, timeout_ns, NULL);
}

static int invoke_until_stopped(void *pool)
{
    return invoke(pool, SKUA_FOREVER) != SKUA_STOPPED;
}

static int invoke_until_late(void *pool)
{
    return invoke(pool, BRIEF) != SKUA_TIMEOUT;
}

Test(as_outside, a_bulk_call_heeds_its_time_out_and_its_callers_cancel)
{
    const skua_policy policies[] = {SKUA_BLOCK, SKUA_CALLER_RUNS};
    for (unsigned way = 0; way < 16; way++) {
        skua_config config = way & 1 ? elastic() : shape(1, 1, 4);
        config.policy = policies[way >> 1 & 1];
        wants_any = way & 4;
        batch_size = way & 8 ? 2 : LENGTH(endless_jobs);
        skua_pool *pool = open_pool_with(config);
        started = (struct gate)GATE_INIT;
        cancel_at(pool, &started, invoke_until_stopped, pool);
        in_job(pool, invoke_until_late, pool);
        CHECK(invoke_until_late(pool) == 0);
        close_pool(pool);
    }
}

static int submit_past_a_full_queue(void *unused)
{
    struct gate gate = GATE_INIT;
    struct probe probes[7];
    skua_status status = SKUA_OK;
    size_t accepted = 0;
    for (; status == SKUA_OK; accepted += status == SKUA_OK) {
        CHECK(accepted < LENGTH(probes));
        probes[accepted] = (struct probe){.gate = &gate};
        status = offer(unused, &probes[accepted]);
    }
    CHECK(status == SKUA_TIMEOUT);
    gate_open(&gate);
    expect_all(probes, accepted, SKUA_OK);
    return 0;
}

Test(as_outside, a_blocked_submit_runs_no_job_and_heeds_its_time_out)
{
    skua_config config = shape(1, SKUA_AUTO, 2);
    config.policy = SKUA_BLOCK;
    config.block_timeout_ns = BRIEF;
    on_pool(config, submit_past_a_full_queue);
}

static struct probe follow_ups[2];

static void await_last_follow_up(void *unused)
{
    (void)unused;
    CHECK(skua_wait_all(&follow_ups[1].future, 1, SKUA_FOREVER) == SKUA_OK);
}

static void await_in_callback(skua_future *future, void *done)
{
    await_last_follow_up(future);
    gate_open(done);
}

Test(as_outside, a_callback_or_a_release_may_wait_for_a_later_follow_up)
{
    for (int code = 0; code < 2; code++) {
        skua_pool *pool = open_pool(1);
        struct gate gate = GATE_INIT;
        struct gate done = GATE_INIT;
        struct probe leader = {.gate = &gate, .code = code};
        start(pool, &leader);
        CHECK(skua_future_on_done(leader.future, await_in_callback, &done) == SKUA_OK);
        skua_job jobs[] = {{.fn = do_nothing, .release = await_last_follow_up}, {.fn = do_nothing}};
        for (size_t i = 0; i < 2; i++)
            CHECK(skua_future_then(leader.future, pool, &jobs[i], &follow_ups[i].future) ==
                  SKUA_OK);
        gate_open(&gate);
        gate_wait(&done);
        close_pool(pool);
        expect(&leader, code ? SKUA_FAILED : SKUA_OK);
        for (size_t i = 0; i < 2; i++) {
            CHECK(skua_future_get(follow_ups[i].future, 0, NULL) == (code ? SKUA_FAILED : SKUA_OK));
            skua_future_release(follow_ups[i].future);
        }
    }
}

static int get_children(void *unused)
{
    for (int i = 0; i < 200; i++)
        in_job(unused, do_nothing, NULL);
    return 0;
}

Test(as_outside, a_series_of_waits_reuses_its_spare_and_then_lets_it_go)
{
    skua_pool *pool = open_pool_with(elastic());
    in_job(pool, get_children, NULL);
    CHECK(thread_supply.requests < 100);
    POLL_UNTIL(skua_pool_stats(pool).threads == 1 && pool_threads() == 1);
    close_pool(pool);
}

static int wait_without_threads(void *unused)
{
    supply_limit(&thread_supply, 0);
    return get_children(unused) || get_a_follow_up(unused) || take_completions(unused);
}

Test(as_outside, a_waiter_runs_the_job_if_no_spare_can_be_started)
{
    on_pool(elastic(), wait_without_threads);
}

Test(as_outside, a_maximum_that_a_resize_has_stated_holds)
{
    skua_pool *pool = open_pool_with(elastic());
    CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK);
    in_job(pool, take_completions, NULL);
    in_job(pool, get_children, NULL);
    CHECK(skua_pool_stats(pool).peak_threads == 1);
    close_pool(pool);
}

#define PARENTS 50
#define CHILDREN 20

static int wait_for_any_of_many(void *gate)
{
    gate_wait(gate);
    skua_future *children[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++)
        CHECK(skua_submit(NULL, do_nothing, NULL, &children[i]) == SKUA_OK);
    for (size_t i = 0, index; i < CHILDREN; i++) {
        CHECK(skua_wait_any(children, CHILDREN, SKUA_FOREVER, &index) == SKUA_OK);
        skua_future_release(children[index]);
        children[index] = NULL;
    }
    return 0;
}

Test(as_outside, parents_that_wait_do_not_let_in_more_than_the_queue_has_room_for)
{
    skua_pool *pool = open_pool_with(shape(1, SKUA_AUTO, PARENTS + 10 * CHILDREN));
    struct gate gate = GATE_INIT;
    for (size_t i = 0; i < PARENTS; i++)
        give_job(pool, wait_for_any_of_many, &gate);
    gate_open(&gate);
    CHECK(idle_stats(pool).refused == 0);
    close_pool(pool);
}

/* A loop of two bodies. The caller's ends once another thread has the other, which waits. */
struct joined {
    skua_pool *loop_pool;
    skua_pool *job_pool;
    struct gate both_begun;
    pthread_t caller;
};

static void wait_unless_caller(size_t begin, size_t end, void *arg)
{
    struct joined *joined = arg;
    CHECK(end == begin + 1);
    gate_meet(&joined->both_begun, 2);
    if (pthread_equal(pthread_self(), joined->caller))
        return;
    skua_future *timer;
    CHECK(skua_schedule(joined->job_pool, &(skua_job){.fn = do_nothing},
                        &(skua_timer){.delay_ns = BRIEF}, &timer) == SKUA_OK);
    size_t index;
    CHECK(skua_wait_any(&timer, 1, SKUA_FOREVER, &index) == SKUA_OK);
    skua_future_release(timer);
}

static int join_a_waiter(void *joined)
{
    ((struct joined *)joined)->caller = pthread_self();
    skua_for(((struct joined *)joined)->loop_pool, 0, 2, wait_unless_caller, joined);
    return 0;
}

Test(as_outside, a_worker_that_joins_a_waiter_in_another_pool_has_a_stand_in)
{
    struct joined joined = {open_pool_with(shape(2, SKUA_AUTO, 4)), open_pool_with(elastic()),
                            .both_begun = GATE_INIT};
    in_job(joined.job_pool, join_a_waiter, &joined);
    close_pool(joined.loop_pool);
    close_pool(joined.job_pool);
}

static struct gate releasing = GATE_INIT;
static skua_future *innermost;
static skua_future *follow_up;

static void release_slowly(void *unused)
{
    (void)unused;
    gate_wait(&releasing);
}

static int remove_future(void *future)
{
    return !skua_future_remove(future);
}

static int cancel_innermost(void *unused)
{
    (void)unused;
    skua_future_cancel(innermost);
    gate_open(&releasing);
    return 0;
}

/* Another thread is ending the follow-up, which until then depends on a child of this job. */
static int get_a_cancelled_follow_up(void *other_pool)
{
    skua_future *leader;
    skua_job job = {.fn = do_nothing, .release = release_slowly};
    CHECK(skua_submit(NULL, cancel_innermost, NULL, &leader) == SKUA_OK);
    CHECK(skua_future_then(leader, NULL, &job, &follow_up) == SKUA_OK);
    give_job(other_pool, remove_future, follow_up);
    gate_await_arrivals(&releasing, 1);
    skua_future_cancel(follow_up);
    CHECK(skua_future_get(follow_up, SKUA_FOREVER, NULL) == SKUA_CANCELLED);
    skua_future_release(leader);
    return 0;
}

static int get_innermost(void *other_pool)
{
    CHECK(skua_submit(NULL, get_a_cancelled_follow_up, other_pool, &innermost) == SKUA_OK);
    CHECK(skua_future_get(innermost, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(innermost);
    return 0;
}

static int get_middle(void *other_pool)
{
    in_job(NULL, get_innermost, other_pool);
    return 0;
}

Test(as_outside, a_get_of_a_cancelled_future_does_not_stop_even_in_a_recursion)
{
    skua_pool *pools[] = {open_pool(1), open_pool(1)};
    in_job(pools[0], get_middle, pools[1]);
    close_pool(pools[1]);
    close_pool(pools[0]);
    skua_future_release(follow_up);
}

static int wait_a_while(void *unused)
{
    skua_future *timer;
    CHECK(skua_schedule(unused, &(skua_job){.fn = do_nothing}, &(skua_timer){.delay_ns = MS},
                        &timer) == SKUA_OK);
    CHECK(skua_future_get(timer, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(timer);
    return 0;
}

static int get_after_gate(void *gate)
{
    gate_wait(gate);
    in_job(NULL, wait_a_while, NULL);
    return 0;
}

Test(as_outside, deputies_and_stand_ins_share_a_stated_number_of_spares)
{
    skua_config config = shape(1, 1, SKUA_UNBOUNDED);
    config.spare_threads = 2;
    skua_pool *pool = open_pool_with(config);
    struct gate gate = GATE_INIT;
    for (size_t i = 0; i < PARENTS; i++) {
        skua_future *parent; /* which could be cancelled, so its child goes to a deputy */
        CHECK(skua_submit(pool, get_after_gate, &gate, &parent) == SKUA_OK);
        skua_future_release(parent);
    }
    gate_open(&gate);
    CHECK(idle_stats(pool).peak_threads <= 3);
    close_pool(pool);
}

static int get_a_periodic_job(void *unused)
{
    skua_future *timer;
    struct probe probe = {.code = 1};
    skua_job job = probe_job(&probe);
    CHECK(skua_schedule(unused, &job, &(skua_timer){.period_ns = 1}, &timer) == SKUA_OK);
    CHECK(skua_future_get(timer, SKUA_FOREVER, NULL) == SKUA_FAILED);
    skua_future_release(timer);
    return 0;
}

static int get_a_child_with_no_thread_to_be_had(void *unused)
{
    skua_future *distant; /* which starts the timer thread */
    skua_timer timer = {.delay_ns = 1000000 * MS};
    CHECK(skua_schedule(unused, &(skua_job){.fn = do_nothing}, &timer, &distant) == SKUA_OK);
    supply_limit(&thread_supply, 0);
    in_job(unused, get_a_periodic_job, NULL);
    supply_restore(&thread_supply);
    skua_future_cancel(distant);
    skua_future_release(distant);
    return 0;
}

Test(as_outside, a_deputy_that_cannot_start_gives_its_reserved_spare_back)
{
    skua_config config = shape(1, 1, SKUA_UNBOUNDED);
    config.spare_threads = 1;
    on_pool(config, get_a_child_with_no_thread_to_be_had);
}

static int note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
    return 0;
}

static int get_children_until_one_runs_here(void *unused)
{
    pthread_t thread;
    int children = 0;
    do {
        skua_future *child;
        CHECK(skua_submit(unused, note_thread, &thread, &child) == SKUA_OK);
        CHECK(skua_future_get(child, SKUA_FOREVER, NULL) == SKUA_OK);
        skua_future_release(child);
        children++;
    } while (!pthread_equal(thread, pthread_self()));
    CHECK(children > 3);
    return 0;
}

Test(as_outside, a_parent_of_brief_children_comes_to_run_them_itself)
{
    on_pool(elastic(), get_children_until_one_runs_here);
}

static skua_group *group_of_getter;

static int cancel_the_group(void *unused)
{
    (void)unused;
    skua_group_cancel(group_of_getter);
    return skua_stop_requested();
}

static int get_as_member(void *child)
{
    skua_future_get(*(skua_future **)child, SKUA_FOREVER, NULL);
    return 0;
}

static int get_child_in_a_group(void *unused)
{
    get_children_until_one_runs_here(unused);
    skua_future *child;
    CHECK(skua_group_create(&group_of_getter, NULL, NULL) == SKUA_OK);
    CHECK(skua_submit(NULL, cancel_the_group, NULL, &child) == SKUA_OK);
    skua_group_spawn(group_of_getter, get_as_member, &child, sizeof(skua_future *));
    CHECK(skua_group_wait(group_of_getter, NULL) != SKUA_FAILED);
    CHECK(skua_future_get(child, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(child);
    skua_group_destroy(group_of_getter);
    return 0;
}

Test(as_outside, a_brief_child_is_not_stopped_with_a_group_that_waits_for_it)
{
    on_pool(elastic(), get_child_in_a_group);
}

static int submit_an_orphan(void *orphan)
{
    give(NULL, orphan);
    return 0;
}

static int disown(void *orphan)
{
    skua_future *own;
    CHECK(skua_submit(NULL, do_nothing, NULL, &own) == SKUA_OK);
    CHECK(job_is_child(own) && !job_is_child(((struct probe *)orphan)->future));
    skua_future_release(own);
    return 0;
}

/* The two parents' records tend to have one address. */
Test(as_outside, a_job_takes_no_child_of_an_earlier_job_for_its_own)
{
    skua_pool *pool = open_pool_with(elastic());
    struct probe orphan = {0};
    in_job(pool, submit_an_orphan, &orphan);
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    in_job(pool, disown, &orphan);
    expect(&orphan, SKUA_OK);
    close_pool(pool);
}
