/* fibers.c: fibers that interleave their calls on one thread. */
#include "hostile/child.h"
#include "support/rng.h"
#include "unit/sched/rig.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>

enum {
    FIBERS = 5,
    STACK_BYTES = 512 << 10,
    POOLS = 3, /* the last is NULL */
    CHILDREN = 4,
    ITEMS = 6
};

static ucontext_t scheduler;
static struct fiber {
    ucontext_t context;
    bool has_ended;
} fibers[FIBERS], *running;
static void (*fiber_body)(size_t number);
static skua_pool *pools[POOLS];
static struct rng rng;

static void yield(void)
{
    CHECK(swapcontext(&running->context, &scheduler) == 0);
}

static void live(void)
{
    fiber_body((size_t)(running - fibers));
    running->has_ended = true;
}

static void prepare(struct fiber *fiber, char *stack)
{
    CHECK(getcontext(&fiber->context) == 0);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber->context.uc_link = &scheduler;
    fiber->has_ended = false;
    makecontext(&fiber->context, live, 0);
}

static void resume(size_t number)
{
    running = &fibers[number];
    CHECK(swapcontext(&scheduler, &running->context) == 0);
}

/* Run `count` fibers to their ends, by turns or else at random. */
static void interleave(size_t count, void (*body)(size_t number), bool by_turns)
{
    char *stacks = malloc(count * STACK_BYTES);
    CHECK(stacks);
    fiber_body = body;
    for (size_t i = 0; i < count; i++)
        prepare(&fibers[i], stacks + i * STACK_BYTES);
    for (size_t left = count, turn = 0; left > 0; turn++) {
        size_t number = by_turns ? turn % count : rng_below(&rng, count);
        if (fibers[number].has_ended)
            continue;
        resume(number);
        left -= fibers[number].has_ended;
    }
    free(stacks);
}

static bool can_be_cancelled(void)
{
    int state;
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state) == 0);
    CHECK(pthread_setcancelstate(state, NULL) == 0);
    return state == PTHREAD_CANCEL_ENABLE;
}

/* --- A random program --- */

static void improvise(size_t depth);

static skua_pool *any_pool(void)
{
    return pools[rng_below(&rng, POOLS)];
}

/* What any thread may run. It spawns, and looks at all that it has inherited. */
static void count_with_a_child(void *counter)
{
    skua_task child;
    skua_spawn(&child, count_task, counter);
    compute_for(3000);
    CHECK(!skua_stop_requested());
    skua_sync(&child);
}

static int count_in_group(void *counter)
{
    count_with_a_child(counter);
    return 0;
}

static void spawn_around(size_t depth)
{
    unsigned *counters = new_counters(CHILDREN);
    skua_task tasks[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++) {
        skua_spawn(&tasks[i], count_with_a_child, &counters[i]);
        if (rng_below(&rng, 2) == 0)
            yield();
    }
    improvise(depth);
    size_t first = rng_below(&rng, CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++) {
        CHECK(!can_be_cancelled());
        skua_sync(&tasks[(first + CHILDREN - i) % CHILDREN]);
        if (rng_below(&rng, 2) == 0)
            yield();
    }
    check_counters(counters, CHILDREN);
}

static void improvise_inside(void *depth)
{
    improvise(*(size_t *)depth);
}

static void run_around(size_t depth)
{
    skua_run(any_pool(), improvise_inside, &depth);
}

static int improvise_blocked(void *depth)
{
    improvise_inside(depth);
    return 0;
}

static void block_around(size_t depth)
{
    skua_blocking(improvise_blocked, &depth);
}

struct piecework {
    unsigned *counters;
    size_t depth;
    pthread_t caller;
};

static void count_items(size_t begin, size_t end, void *arg)
{
    const struct piecework *work = arg;
    if (pthread_equal(pthread_self(), work->caller))
        improvise(begin == 0 ? work->depth : 0);
    for (size_t i = begin; i < end; i++)
        count_with_a_child(&work->counters[i]);
}

static void loop_around(size_t depth)
{
    struct piecework work = {new_counters(ITEMS), depth, pthread_self()};
    skua_for(any_pool(), 0, ITEMS, count_items, &work);
    check_counters(work.counters, ITEMS);
}

static void group_around(size_t depth)
{
    unsigned *counters = new_counters(ITEMS);
    skua_group *group;
    CHECK(skua_group_create(&group, any_pool(), NULL) == SKUA_OK);
    for (size_t i = 0; i < ITEMS; i++) {
        skua_group_spawn(group, count_in_group, &counters[i], 0);
        improvise(i == 0 ? depth : 0);
    }
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    skua_group_cancel(group); /* which no other fiber's work may see */
    yield();
    skua_group_destroy(group);
    check_counters(counters, ITEMS);
}

static int map(void *counter, void *scratch, void *work)
{
    (void)scratch;
    (void)work;
    return count_in_group(counter);
}

static int deliver(void *counter, void *arg)
{
    const struct piecework *work = arg;
    CHECK(*(unsigned *)counter == 1);
    improvise(counter == work->counters ? work->depth : 0);
    return 0;
}

static void stream_around(size_t depth)
{
    struct piecework work = {new_counters(ITEMS), depth, pthread_self()};
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = deliver;
    config.arg = &work;
    config.window = ITEMS / 2;
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, any_pool(), &config) == SKUA_OK);
    for (size_t i = 0; i < ITEMS; i++) {
        CHECK(skua_stream_push(stream, &work.counters[i]) == SKUA_OK);
        yield();
    }
    skua_stream_destroy(stream);
    check_counters(work.counters, ITEMS);
}

static void improvise(size_t depth)
{
    static void (*const steps[])(size_t) = {spawn_around,  spawn_around, run_around,
                                            run_around,    loop_around,  group_around,
                                            stream_around, block_around};
    yield();
    if (depth > 0) {
        steps[rng_below(&rng, LENGTH(steps))](depth - 1);
        yield();
    }
}

static void improvise_many_times(size_t number)
{
    for (size_t round = test_size(150, 10000); round > 0; round--)
        improvise(1 + (number + round) % 3);
}

static void run_random_fibers(void *unused)
{
    (void)unused;
    interleave(FIBERS, improvise_many_times, false);
}

static void with_pools(void (*host)(void))
{
    rng = rng_seeded();
    for (size_t workers = 1; workers <= 3; workers++) {
        pools[0] = open_pool(workers);
        pools[1] = open_pool(4 - workers);
        host();
        CHECK(can_be_cancelled());
        close_pool(pools[0]);
        close_pool(pools[1]);
    }
}

static void host_outside(void)
{
    run_random_fibers(NULL);
}

Test(fibers, interleave_every_call_outside_any_pool)
{
    with_pools(host_outside);
}

static void host_in_a_job(void)
{
    run_as_job(pools[0], run_random_fibers, NULL);
}

Test(fibers, interleave_every_call_inside_a_job)
{
    with_pools(host_in_a_job);
}

static void host_in_a_stolen_task(void)
{
    struct theft theft;
    have_stolen(&theft, run_random_fibers, NULL);
    skua_sync(&theft.task);
}

Test(fibers, interleave_every_call_inside_a_stolen_task)
{
    set_skua_threads("2");
    with_pools(host_in_a_stolen_task);
}

/* --- Particular orders --- */

static void yield_once(void *unused)
{
    (void)unused;
    yield();
}

static void note_stop(void *theft_sees_stop)
{
    *(bool *)theft_sees_stop = skua_stop_requested();
}

/* The second fiber's task outlives the first one's run, and then the job itself spawns. */
static void outlive_a_run(size_t number)
{
    if (number == 0) {
        skua_run(NULL, yield_once, NULL);
        return;
    }
    unsigned counter = 0;
    skua_task task;
    skua_spawn(&task, count_task, &counter);
    yield();
    bool sees_stop = false;
    struct theft theft;
    have_stolen(&theft, note_stop, &sees_stop);
    skua_sync(&theft.task);
    skua_sync(&task);
    CHECK(counter == 1 && sees_stop);
}

static int host_once_stopped(void *gate)
{
    gate_wait(gate);
    interleave(2, outlive_a_run, true);
    return 0;
}

Test(fibers, pass_on_the_stop_request_of_their_job)
{
    skua_pool *pool = open_pool(2);
    struct gate gate = GATE_INIT;
    skua_future *job;
    CHECK(skua_submit(pool, host_once_stopped, &gate, &job) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(!skua_future_cancel(job));
    gate_open(&gate);
    CHECK(skua_future_get(job, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(job);
    close_pool(pool);
}

static void outlast_the_run(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
    yield();
    CHECK(fibers[0].has_ended && skua_loop_participants(NULL, NULL) == 3);
}

static void loop_inside_anothers_run(size_t number)
{
    if (number == 0)
        skua_run(pools[0], yield_once, NULL);
    else
        skua_for(pools[0], 0, 1, outlast_the_run, NULL);
}

Test(fibers, keep_the_pool_of_a_loop_that_outlasts_a_run)
{
    set_skua_threads("1");
    pools[0] = open_pool(3);
    interleave(2, loop_inside_anothers_run, true);
    close_pool(pools[0]);
}

/* The second fiber's first task outlives the run. The others lie on it, and begin a visit. */
static void spawn_on_a_leftover(size_t number)
{
    if (number == 0) {
        skua_run(NULL, yield_once, NULL);
        return;
    }
    unsigned *counters = new_counters(3);
    skua_task tasks[3];
    for (size_t i = 0; i < 3; i++) {
        skua_run(NULL, count_task, new_counters(1)); /* which makes the next spawn offer its task */
        skua_spawn(&tasks[i], count_task, &counters[i]);
        yield();
    }
    for (size_t i = 3; i-- > 0;)
        skua_sync(&tasks[i]);
    check_counters(counters, 3);
}

Test(fibers, leave_the_pool_with_their_last_sync)
{
    set_skua_threads("1");
    interleave(2, spawn_on_a_leftover, true);
    CHECK(can_be_cancelled());
}

static int yield_in_task(void *unused)
{
    yield_once(unused);
    return 0;
}

static void switch_inside_a_group_task(size_t number)
{
    (void)number;
    skua_group *group;
    CHECK(skua_group_create(&group, pools[0], NULL) == SKUA_OK);
    skua_group_spawn(group, yield_in_task, NULL, 0);
    skua_group_destroy(group);
}

static void break_the_rule(void)
{
    pools[0] = open_pool(1);
    interleave(2, switch_inside_a_group_task, true);
}

Test(fibers, that_mix_their_work_inside_a_group_task_end_the_process)
{
    struct ending ending = child_run(break_the_rule);
    CHECK(WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGABRT);
    CHECK(strstr(ending.errors, "switched fibers"));
}
