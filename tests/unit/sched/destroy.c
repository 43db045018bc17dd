/* skua_pool_destroy() finishes what the pool has accepted, and leaves no thread behind. */
#include "rig.h"

#include <criterion/criterion.h>

static int forking_job(void *counter)
{
    check_tree(NULL, 200);
    check_loop(NULL, 200);
    return count_job(counter);
}

Test(destroy, finishes_queued_jobs_and_what_they_fork)
{
    FOR_EACH_WORKER_COUNT (workers) {
        for (size_t round = test_size(20, 5000); round > 0; round--) {
            skua_pool *pool = open_pool(workers);
            size_t jobs = 1 + round * 7 % 30;
            unsigned *counters = new_counters(jobs);
            for (size_t i = 0; i < jobs; i++)
                give_job(pool, forking_job, &counters[i]);
            close_pool(pool);
            check_counters(counters, jobs);
        }
        POLL_UNTIL(pool_threads() == 0);
    }
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static bool is_shut_down(void)
{
    return skua_execute(NULL, do_nothing, NULL) == SKUA_SHUTDOWN;
}

struct straggler {
    skua_pool *pool;
    struct gate inside;
    bool finished;
};

static void work_after_shutdown(void *arg)
{
    struct straggler *straggler = arg;
    gate_open(&straggler->inside);
    POLL_UNTIL(is_shut_down());
    for (int round = 0; round < 10; round++)
        forking_job(&(unsigned){0});
    straggler->finished = true;
}

static void *visit_late(void *arg)
{
    struct straggler *straggler = arg;
    skua_run(straggler->pool, work_after_shutdown, straggler);
    return NULL;
}

Test(destroy, waits_for_a_visitor_who_goes_on_forking)
{
    FOR_EACH_WORKER_COUNT (workers) {
        for (size_t round = test_size(5, 500); round > 0; round--) {
            struct straggler straggler = {open_pool(workers), GATE_INIT, false};
            pthread_t visitor = launch(visit_late, &straggler);
            gate_wait(&straggler.inside);
            close_pool(straggler.pool);
            cr_assert(straggler.finished);
            await(visitor);
        }
    }
}

static int meet_children_after_shutdown(void *parties)
{
    POLL_UNTIL(is_shut_down());
    meet_children(parties);
    return 0;
}

Test(destroy, a_last_job_still_gets_help)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        give_job(pool, meet_children_after_shutdown, &workers);
        close_pool(pool);
    }
}
