/* P11: a call from inside a pool never waits for its own caller. */
#include "rig.h"

#include <criterion/criterion.h>

static void destroy_is_refused(void *pool)
{
    CHECK(skua_pool_destroy(pool) == SKUA_DEADLOCK);
}

static void destroy_in_a_body(size_t begin, size_t end, void *pool)
{
    for (size_t i = begin; i < end; i++)
        destroy_is_refused(pool);
}

static void destroy_in_a_stolen_task(void *pool)
{
    struct theft theft;
    have_stolen(&theft, destroy_is_refused, pool);
    skua_sync(&theft.task);
}

static void destroy_from_a_pool_further_in(void *pool)
{
    skua_pool *inner = open_pool(1);
    skua_run(inner, destroy_is_refused, pool);
    close_pool(inner);
}

Test(inside, destroy_is_refused_and_changes_nothing)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        skua_run(pool, destroy_is_refused, pool);
        run_as_job(pool, destroy_is_refused, pool);
        skua_for(pool, 0, 1, destroy_in_a_body, pool);
        skua_for(pool, 0, 10000, destroy_in_a_body, pool);
        if (workers > 1)
            skua_run(pool, destroy_in_a_stolen_task, pool);
        run_as_job(pool, destroy_from_a_pool_further_in, pool);
        check_tree(pool, 1000);
        close_pool(pool);
    }
}

static skua_pool *open_blocking(size_t workers, size_t capacity)
{
    skua_config config = fixed_size(workers);
    config.queue_capacity = capacity;
    config.policy = SKUA_BLOCK;
    return open_pool_with(config);
}

static int note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
    return 0;
}

static void job_runs_here(void *pool)
{
    pthread_t runner = 0;
    give_job(pool, note_thread, &runner);
    CHECK(runner && pthread_equal(runner, pthread_self()));
}

static void job_runs_here_from_a_pool_further_in(void *pool)
{
    skua_pool *inner = open_pool(1);
    skua_run(inner, job_runs_here, pool);
    close_pool(inner);
}

Test(inside, block_on_a_full_queue_runs_the_job_on_the_caller)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_blocking(workers, 0);
        struct gate gate = GATE_INIT;
        occupy(pool, workers - 1, &gate);
        run_as_job(pool, job_runs_here, pool);
        run_as_job(pool, job_runs_here_from_a_pool_further_in, pool);
        occupy(pool, 1, &gate);
        skua_run(pool, job_runs_here, NULL);
        gate_open(&gate);
        close_pool(pool);
    }
}

/* The thief belongs to another pool, but a worker of this one waits for it. */
static void steal_in_the_inner_pool(void *pool)
{
    destroy_in_a_stolen_task(pool);
    struct theft theft;
    have_stolen(&theft, job_runs_here, pool);
    skua_sync(&theft.task);
}

static void fork_in_a_pool_further_in(void *pool)
{
    skua_pool *inner = open_pool(2);
    skua_run(inner, steal_in_the_inner_pool, pool);
    close_pool(inner);
}

Test(inside, a_task_is_inside_every_pool_that_its_parent_was)
{
    skua_pool *pool = open_blocking(1, 0);
    run_as_job(pool, fork_in_a_pool_further_in, pool);
    close_pool(pool);
}

static int resubmit(void *left)
{
    if (--*(atomic_size_t *)left > 0)
        CHECK(skua_execute(NULL, resubmit, left) == SKUA_OK);
    return 0;
}

Test(inside, a_job_that_resubmits_itself_is_never_refused_and_keeps_within_its_stack)
{
    skua_pool *pool = open_blocking(1, 0);
    atomic_size_t left = 100000;
    give_job(pool, resubmit, &left);
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK && left == 0);
    close_pool(pool);
}

enum {
    NODES = 4095
};

static unsigned *nodes;
static atomic_size_t nodes_done;

static int submit_children(void *index)
{
    size_t node = (uintptr_t)index;
    count_task(&nodes[node]);
    for (size_t child = 2 * node + 1; child <= 2 * node + 2 && child < NODES; child++)
        give_job(NULL, submit_children, (void *)child);
    nodes_done++;
    return 0;
}

Test(inside, a_tree_of_jobs_gets_through_a_tiny_queue)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_blocking(workers, 2);
        nodes = new_counters(NODES);
        nodes_done = 0;
        give_job(pool, submit_children, NULL);
        POLL_UNTIL(nodes_done == NODES);
        close_pool(pool);
        check_counters(nodes, NODES);
    }
}
