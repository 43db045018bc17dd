/* P5: a thread from outside works at once, whatever else the pool is doing. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

static void note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
}

Test(visitors, run_and_the_first_half_of_a_join_stay_on_the_caller)
{
    skua_pool *pool = open_pool(8);
    pthread_t runner;
    pthread_t other;
    skua_run(pool, note_thread, &runner);
    cr_assert(pthread_equal(runner, pthread_self()));
    cr_assert_eq(thread_supply.requests, 0, "a run that spawns nothing needs no worker");
    close_pool(pool);
    for (int round = 0; round < 1000; round++) {
        skua_join(note_thread, &runner, note_thread, &other);
        cr_assert(pthread_equal(runner, pthread_self()));
    }
}

Test(visitors, finish_alone_in_a_pool_that_is_busy_and_full)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_config config = fixed_size(workers);
        config.queue_capacity = 1;
        skua_pool *pool = open_pool_with(config);
        struct gate gate = GATE_INIT;
        occupy(pool, workers, &gate);
        unsigned runs = 0;
        give_job(pool, count_job, &runs);
        check_tree(pool, 5000);
        check_loop(pool, 5000);
        cr_assert_eq(runs, 0, "a visitor ran a job");
        gate_open(&gate);
        close_pool(pool);
        cr_assert_eq(runs, 1);
    }
}

enum {
    CROWD = 100
};

struct crowd {
    skua_pool *pool;
    struct gate all_inside;
};

static void work_once_all_are_inside(void *all_inside)
{
    unsigned runs = 0;
    skua_task task;
    skua_spawn(&task, count_task, &runs);
    gate_meet(all_inside, CROWD);
    check_tree(NULL, 500);
    check_loop(NULL, 500);
    skua_sync(&task);
    CHECK(runs == 1);
}

static void *visit_with_the_crowd(void *arg)
{
    struct crowd *crowd = arg;
    skua_run(crowd->pool, work_once_all_are_inside, &crowd->all_inside);
    check_tree(crowd->pool, 100);
    return NULL;
}

Test(visitors, a_hundred_are_inside_at_once)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (size_t round = test_size(2, 50); round > 0; round--)
            on_threads(CROWD, visit_with_the_crowd, &(struct crowd){pool, GATE_INIT});
        close_pool(pool);
    }
}

static void be_stolen_from(void *all_inside)
{
    unsigned runs = 0;
    struct theft theft;
    gate_meet(all_inside, CROWD);
    have_stolen(&theft, count_task, &runs);
    skua_sync(&theft.task);
    CHECK(runs == 1);
}

static void *visit_to_be_stolen_from(void *arg)
{
    struct crowd *crowd = arg;
    skua_run(crowd->pool, be_stolen_from, &crowd->all_inside);
    return NULL;
}

Test(visitors, count_as_one_so_a_pool_of_two_helps_each_of_a_hundred)
{
    skua_pool *pool = open_pool(2);
    on_threads(CROWD, visit_to_be_stolen_from, &(struct crowd){pool, GATE_INIT});
    close_pool(pool);
}

struct commute {
    skua_pool *here;
    skua_pool *there;
    unsigned *counters;
    size_t count;
};

/* Each level of the tree runs in the other pool. */
static void commute(void *arg);

static void cross_over(void *arg)
{
    struct commute *trip = arg;
    skua_run(trip->here, commute, trip);
}

static void commute(void *arg)
{
    const struct commute *trip = arg;
    if (trip->count <= 4) {
        skua_for(trip->there, 0, trip->count, count_range, trip->counters);
        return;
    }
    size_t half = trip->count / 2;
    struct commute left = {trip->there, trip->here, trip->counters, half};
    struct commute right = {trip->there, trip->here, trip->counters + half, trip->count - half};
    skua_join(cross_over, &left, cross_over, &right);
}

Test(visitors, go_from_one_pool_to_another_and_back)
{
    FOR_EACH_WORKER_COUNT (workers) {
        struct commute trip = {open_pool(workers), open_pool(workers), new_counters(20000), 20000};
        run_as_job(trip.here, commute, &trip);
        check_counters(trip.counters, trip.count);
        close_pool(trip.here);
        check_tree(trip.there, 1000);
        close_pool(trip.there);
    }
}

static void read_thread_name(void *name)
{
    CHECK(pthread_getname_np(pthread_self(), name, 16) == 0);
}

/* The first letter of the pool that a NULL pool stands for, which must also get the spawns. */
static char current_pool(void)
{
    char thief[16];
    char worker[16];
    struct theft theft;
    have_stolen(&theft, read_thread_name, thief);
    skua_sync(&theft.task);
    run_as_job(NULL, read_thread_name, worker);
    CHECK(thief[0] == worker[0]);
    return thief[0];
}

static skua_pool *by_letter[2];

static void follow_route(void *arg)
{
    char *route = arg;
    CHECK(current_pool() == route[0]);
    if (route[1])
        skua_run(by_letter[route[1] - 'a'], follow_route, route + 1);
    CHECK(current_pool() == route[0]);
}

Test(visitors, spawns_and_a_null_pool_go_to_the_innermost_pool)
{
    skua_config config = fixed_size(3);
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_OK);
    config.name = "a";
    by_letter[0] = open_pool_with(config);
    config.name = "b";
    by_letter[1] = open_pool_with(config);
    follow_route((char[]){"sabaab"});
    close_pool(by_letter[0]);
    close_pool(by_letter[1]);
}
