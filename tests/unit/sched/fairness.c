/* P12: neither jobs nor tasks can starve the other. */
#include "rig.h"

#include <criterion/criterion.h>
#include <time.h>

enum {
    EACH = 50
};

static char history[2 * EACH + 1];
static atomic_size_t events;

static void note_task(void *unused)
{
    (void)unused;
    history[events++] = 't';
}

static int note_job(void *unused)
{
    (void)unused;
    history[events++] = 'j';
    return 0;
}

/* Everything waits, in plain sight, before the one worker that takes part is let go. */
static void await_all_events(void *gate)
{
    gate_open(gate);
    POLL_UNTIL(events == 2 * EACH);
}

static void queue_both_kinds(void *gate)
{
    skua_task tasks[EACH];
    for (size_t i = 0; i < EACH; i++) {
        skua_spawn(&tasks[i], note_task, NULL);
        give_job(NULL, note_job, NULL);
    }
    skua_run(NULL, await_all_events, gate);
    for (size_t i = 0; i < EACH; i++)
        skua_sync(&tasks[i]);
}

Test(fairness, a_free_worker_alternates_between_jobs_and_tasks)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        skua_pool *pool = open_pool(helpers + 1);
        struct gate others = GATE_INIT;
        struct gate one = GATE_INIT;
        occupy(pool, helpers - 1, &others);
        occupy(pool, 1, &one);
        events = 0;
        run_as_job(pool, queue_both_kinds, &one);
        gate_open(&others);
        close_pool(pool);
        for (size_t i = 1; i < 2 * EACH; i++)
            cr_assert_neq(history[i], history[i - 1], "%s", history);
    }
}

static atomic_bool stop;

static int stop_job(void *unused)
{
    (void)unused;
    stop = true;
    return 0;
}

static void short_task(void *unused)
{
    (void)unused;
    compute_for(2000);
}

static void spawn_until_stopped(void *started)
{
    gate_arrive(started);
    while (!stop) {
        skua_task tasks[256];
        for (size_t i = 0; i < LENGTH(tasks); i++)
            skua_spawn(&tasks[i], short_task, NULL);
        for (size_t i = LENGTH(tasks); i-- > 0;)
            skua_sync(&tasks[i]);
    }
}

static skua_pool *shared_pool;

static void *visit_until_stopped(void *started)
{
    skua_run(shared_pool, spawn_until_stopped, started);
    return NULL;
}

Test(fairness, a_job_gets_past_an_endless_supply_of_tasks)
{
    FOR_EACH_WORKER_COUNT (workers) {
        shared_pool = open_pool(workers);
        run_as_job(shared_pool, meet_children, &workers);
        struct gate started = GATE_INIT;
        stop = false;
        pthread_t visitor = launch(visit_until_stopped, &started);
        gate_await_arrivals(&started, 1);
        give_job(shared_pool, stop_job, NULL);
        await(visitor);
        close_pool(shared_pool);
    }
}

static int resubmit_until_stopped(void *unused)
{
    if (!stop) {
        skua_status status = skua_execute(NULL, resubmit_until_stopped, unused);
        CHECK(status == SKUA_OK || status == SKUA_SHUTDOWN);
    }
    return 0;
}

static void be_helped_amid_jobs(void *workers)
{
    for (size_t i = 0; i < 2 * *(size_t *)workers; i++)
        give_job(NULL, resubmit_until_stopped, NULL);
    for (int round = 0; round < 3; round++)
        meet_children(&(size_t){2});
    stop = true;
}

Test(fairness, a_task_gets_past_an_endless_supply_of_jobs)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        size_t workers = helpers + 1;
        skua_pool *pool = open_pool(workers);
        stop = false;
        run_as_job(pool, be_helped_amid_jobs, &workers);
        close_pool(pool);
    }
}

enum {
    ITEMS = 20000
};

struct long_loop {
    unsigned *counters;
    size_t workers;
    struct gate all_joined;
    atomic_size_t done;
    size_t done_when_the_job_ran;
};

static int note_progress(void *arg)
{
    struct long_loop *loop = arg;
    loop->done_when_the_job_ran = loop->done;
    stop = true;
    return 0;
}

/* Every worker is in the loop when the job arrives. Items are slow until it has run. */
static void slow_items(size_t begin, size_t end, void *arg)
{
    struct long_loop *loop = arg;
    gate_meet(&loop->all_joined, loop->workers);
    if (begin == 0) {
        give_job(NULL, note_progress, loop);
        POLL_UNTIL(stop);
    }
    for (size_t i = begin; i < end && !stop; i++)
        CHECK(nanosleep(&(struct timespec){.tv_nsec = MS / 2}, NULL) == 0);
    count_range(begin, end, loop->counters);
    loop->done += end - begin;
}

static void run_long_loop(void *loop)
{
    skua_for(NULL, 0, ITEMS, slow_items, loop);
}

Test(fairness, a_helper_leaves_a_long_loop_for_a_job)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        struct long_loop loop = {new_counters(ITEMS), helpers + 1, GATE_INIT, 0, 0};
        skua_pool *pool = open_pool(loop.workers);
        stop = false;
        run_as_job(pool, run_long_loop, &loop);
        close_pool(pool);
        check_counters(loop.counters, ITEMS);
        cr_assert_lt(loop.done_when_the_job_ran, ITEMS / 2);
    }
}
