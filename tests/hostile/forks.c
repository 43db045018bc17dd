/* P14: fork and exit, while pools are busy. */
#include "child.h"
#include "tour.h"

#include "support/check.h"
#include "support/gate.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FORKERS = 2,
    EXIT_CODE = 42
};

static skua_pool *busy_pool;
static skua_pool *blocked_pool;
static skua_future *settled;
static skua_future *pending[4]; /* running, waiting, a timer and a follow-up */
static skua_completions *completions;
static struct gate hold = GATE_INIT;
static atomic_size_t parent_job_runs;
static atomic_bool is_over;

#define PENDING (sizeof pending / sizeof(skua_future *))

static int block(void *unused)
{
    (void)unused;
    gate_wait(&hold);
    return 0;
}

static int count_parent_job(void *unused)
{
    (void)unused;
    parent_job_runs++;
    return 0;
}

static void count_parent_release(void *unused)
{
    count_parent_job(unused);
}

static const skua_job parent_job = {.fn = count_parent_job, .release = count_parent_release};

static void leave_jobs_pending(void)
{
    skua_config config = skua_config_single();
    CHECK(skua_pool_create(&blocked_pool, &config) == SKUA_OK);
    CHECK(skua_submit_with(blocked_pool, &parent_job, &settled) == SKUA_OK);
    CHECK(skua_submit(blocked_pool, block, NULL, &pending[0]) == SKUA_OK);
    gate_await_arrivals(&hold, 1);
    CHECK(skua_submit_with(blocked_pool, &parent_job, &pending[1]) == SKUA_OK);
    skua_timer timer = {.delay_ns = SKUA_FOREVER};
    CHECK(skua_schedule(blocked_pool, &parent_job, &timer, &pending[2]) == SKUA_OK);
    CHECK(skua_future_then(pending[0], blocked_pool, &parent_job, &pending[3]) == SKUA_OK);
    CHECK(skua_completions_create(&completions) == SKUA_OK);
    CHECK(skua_completions_add(completions, pending[1], NULL) == SKUA_OK);
    parent_job_runs = 0;
}

/* --- In a child --- */

static void check_refuses_jobs(skua_pool *inherited)
{
    skua_future *future;
    CHECK(skua_execute(inherited, count_parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_submit_with(inherited, &parent_job, &future) == SKUA_SHUTDOWN && !future);
    CHECK(skua_schedule(inherited, &parent_job, &(skua_timer){0}, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_future_then(settled, inherited, &parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_pool_resize(inherited, 1, 1) == SKUA_SHUTDOWN);
    CHECK(skua_pool_prestart(inherited, 1) == 0);
    CHECK(skua_shutdown_now(inherited) == 0);
    CHECK(skua_await_termination(inherited, SKUA_FOREVER) == SKUA_OK);
}

static void check_inherited_futures(void)
{
    size_t index;
    CHECK(skua_future_get(settled, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(skua_wait_any(pending, PENDING, SKUA_FOREVER, &index) == SKUA_OK);
    CHECK(skua_wait_all(pending, PENDING, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_completions_take(completions, SKUA_FOREVER, NULL, NULL) == SKUA_SHUTDOWN);
    skua_completions_destroy(completions);
    for (size_t i = 0; i < PENDING; i++) {
        CHECK(skua_future_get(pending[i], SKUA_FOREVER, NULL) == SKUA_SHUTDOWN);
        CHECK(!skua_future_cancel(pending[i]));
        skua_future_release(pending[i]);
    }
}

static void use_everything(void)
{
    check_refuses_jobs(busy_pool);
    check_refuses_jobs(blocked_pool);
    check_inherited_futures();
    tour_tasks(busy_pool);
    tour_tasks(NULL);
    tour_jobs(NULL);
    tour_new_pool();
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK);
    CHECK(skua_pool_destroy(blocked_pool) == SKUA_OK);
    CHECK(parent_job_runs == 0);
}

static void use_everything_and_fork_again(void)
{
    use_everything();
    child_must_pass(tour_new_pool);
}

static void do_nothing(void)
{
}

/* --- In the parent --- */

static void *load_pools(void *unused)
{
    while (!is_over) {
        tour_tasks(busy_pool);
        tour_jobs(busy_pool);
        tour_tasks(NULL);
        tour_new_pool();
    }
    return unused;
}

static void *fork_repeatedly(void *unused)
{
    for (size_t round = test_size(15, 2000); round > 0; round--) {
        tour_tasks(busy_pool); /* so that the child inherits a thread that has been a visitor */
        child_must_pass(use_everything_and_fork_again);
    }
    return unused;
}

static int fork_from_a_job(void *unused)
{
    (void)unused;
    for (size_t round = test_size(15, 2000); round > 0; round--)
        child_must_pass(do_nothing);
    return 0;
}

Test(fork, under_load_from_several_threads)
{
    skua_config config = skua_config_fixed(3);
    CHECK(skua_pool_create(&busy_pool, &config) == SKUA_OK);
    leave_jobs_pending();

    pthread_t loader;
    pthread_t forkers[FORKERS];
    skua_future *forking_job;
    CHECK(pthread_create(&loader, NULL, load_pools, NULL) == 0);
    CHECK(skua_submit(busy_pool, fork_from_a_job, NULL, &forking_job) == SKUA_OK);
    for (size_t i = 0; i < FORKERS; i++)
        CHECK(pthread_create(&forkers[i], NULL, fork_repeatedly, NULL) == 0);
    for (size_t i = 0; i < FORKERS; i++)
        CHECK(pthread_join(forkers[i], NULL) == 0);
    CHECK(skua_future_get(forking_job, SKUA_FOREVER, NULL) == SKUA_OK);
    is_over = true;
    CHECK(pthread_join(loader, NULL) == 0);

    /* The children have disturbed nothing. */
    gate_open(&hold);
    CHECK(skua_future_cancel(pending[2]));
    CHECK(skua_completions_take(completions, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(blocked_pool) == SKUA_OK);
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK);
    cr_assert_eq(parent_job_runs, 5); /* two runs and three releases */
    skua_future_release(forking_job);
}

static void follow_a_pending_future(void)
{
    skua_completions *queue;
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    CHECK(skua_completions_add(queue, pending[1], NULL) == SKUA_SHUTDOWN);
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, NULL) == SKUA_OK);
    CHECK(skua_future_then(pending[1], pool, &parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* It will never settle here, so whatever was accepted behind it would wait for ever. */
Test(fork, nothing_is_accepted_behind_an_inherited_future)
{
    leave_jobs_pending();
    child_must_pass(follow_a_pending_future);
}

/* --- Exit --- */

static void leave(void)
{
    exit(EXIT_CODE); /* NOLINT(concurrency-mt-unsafe): that is what is tested */
}

static int leave_from_a_job(void *unused)
{
    (void)unused;
    leave();
    return 0;
}

static void start_everything(void)
{
    leave_jobs_pending();
    CHECK(skua_execute(NULL, block, NULL) == SKUA_OK);
    CHECK(skua_pool_create(&busy_pool, NULL) == SKUA_OK);
    pthread_t loader;
    CHECK(pthread_create(&loader, NULL, load_pools, NULL) == 0);
    tour_tasks(NULL);
}

static void exit_from_outside(void)
{
    start_everything();
    leave();
}

static void exit_from_a_job(void)
{
    start_everything();
    CHECK(skua_execute(busy_pool, leave_from_a_job, NULL) == SKUA_OK);
    gate_wait(&hold);
}

static void exit_and_work_in_a_handler(void)
{
    CHECK(atexit(tour_new_pool) == 0);
    exit_from_outside();
}

Test(exit, waits_for_no_pool)
{
    void (*const ways[])(void) = {exit_from_outside, exit_from_a_job, exit_and_work_in_a_handler};
    for (size_t round = test_size(12, 1500); round > 0; round--) {
        struct ending ending = child_run(ways[round % 3]);
        cr_assert(WIFEXITED(ending.status) && WEXITSTATUS(ending.status) == EXIT_CODE,
                  "status %#x: %s", (unsigned)ending.status, ending.errors);
    }
}
