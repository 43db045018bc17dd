/* P3: a thread that is frozen at any atomic step of skua_execute(), or of taking a job, withholds
 * only its own job and that job's room. */
#include "freezer.h"

#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <skua.h>
#include <stdatomic.h>

enum {
    CAPACITY = 8,
    MORE_THAN_A_RING = 1200,
    MOST_JOBS = MORE_THAN_A_RING + 4 * CAPACITY
};

static struct world {
    skua_pool *pool;
    struct gate first_hold; /* of the worker that is never frozen */
    struct gate second_hold;
    struct gate victim_hold;
    size_t accepted;
    atomic_size_t finished;
    atomic_uint runs[MOST_JOBS];
    atomic_uint victim_runs;
    atomic_bool was_frozen;
    atomic_bool has_thawed;
} world;

static size_t backlog;

static int count_run(void *runs)
{
    ++*(atomic_uint *)runs;
    world.finished++;
    return 0;
}

static int wait_at(void *gate)
{
    gate_wait(gate);
    return 0;
}

static void hold_a_worker(int (*job)(void *), struct gate *gate)
{
    CHECK(skua_execute(world.pool, job, gate) == SKUA_OK);
    gate_await_arrivals(gate, 1);
}

static void set_up(size_t workers)
{
    world =
        (struct world){.first_hold = GATE_INIT, .second_hold = GATE_INIT, .victim_hold = GATE_INIT};
    skua_config config = skua_config_fixed(workers);
    config.queue_capacity = CAPACITY;
    CHECK(skua_pool_create(&world.pool, &config) == SKUA_OK);
    hold_a_worker(wait_at, &world.first_hold);
}

static bool try_one(int (*job)(void *))
{
    CHECK(world.accepted < MOST_JOBS);
    skua_status status = skua_execute(world.pool, job, &world.runs[world.accepted]);
    CHECK(status == SKUA_OK || status == SKUA_FULL);
    world.accepted += status == SKUA_OK;
    return status == SKUA_OK;
}

static size_t fill(void)
{
    size_t count = 0;
    while (try_one(count_run))
        count++;
    return count;
}

/* Go right round the ring, over the frozen thread's cell. `withheld` jobs may not finish. */
static void lap_the_ring(size_t withheld)
{
    while (world.accepted < MORE_THAN_A_RING) {
        size_t unfinished = world.accepted - world.finished;
        if (unfinished < CAPACITY - 1)
            CHECK(try_one(count_run));
        else
            sched_yield();
    }
    POLL_UNTIL(world.finished + withheld >= world.accepted);
}

static void check_each_ran_once(void)
{
    gate_open(&world.first_hold);
    gate_open(&world.second_hold);
    CHECK(skua_pool_destroy(world.pool) == SKUA_OK);
    for (size_t i = 0; i < world.accepted; i++)
        CHECK(world.runs[i] == 1);
}

/* --- A producer is frozen --- */

static int count_victim_run(void *unused)
{
    (void)unused;
    world.victim_runs++;
    return 0;
}

static void fill_drain_and_lap(void)
{
    size_t waiting = backlog + fill();
    CHECK(waiting == CAPACITY || waiting == CAPACITY - 1);
    gate_open(&world.first_hold);
    POLL_UNTIL(world.finished == world.accepted);
    lap_the_ring(0);
}

static bool freeze_producer(size_t step)
{
    set_up(1);
    while (world.accepted < backlog)
        CHECK(try_one(count_run));
    freeze_at(step, fill_drain_and_lap);
    skua_status status = skua_execute(world.pool, count_victim_run, NULL);
    bool was_frozen = freeze_end();

    /* It may have seen the full queue just before it froze. */
    CHECK(status == SKUA_OK || (status == SKUA_FULL && backlog == CAPACITY));
    gate_open(&world.first_hold);
    POLL_UNTIL(world.victim_runs == (status == SKUA_OK));
    check_each_ran_once();
    CHECK(world.victim_runs == (status == SKUA_OK));
    return was_frozen;
}

Test(frozen_producer, causes_no_false_refusal_and_hides_no_job)
{
    static const size_t backlogs[] = {0, 1, CAPACITY - 1, CAPACITY};
    for (size_t i = 0; i < sizeof backlogs / sizeof *backlogs; i++) {
        backlog = backlogs[i];
        for_each_step(freeze_producer, backlog == CAPACITY ? 3 : 10);
    }
}

/* --- A worker is frozen, between the end of one job and the start of the next --- */

static size_t victim_step;
static _Thread_local bool is_victim;

static void drain_lap_and_fill(void)
{
    gate_open(&world.first_hold);
    POLL_UNTIL(world.finished + 1 >= world.accepted);
    lap_the_ring(1);
    hold_a_worker(wait_at, &world.second_hold);
    CHECK(fill() >= CAPACITY - 1);
    world.was_frozen = true;
    world.has_thawed = true;
}

static int wait_and_become_victim(void *gate)
{
    gate_wait(gate);
    is_victim = true;
    freeze_at(victim_step, drain_lap_and_fill);
    return 0;
}

static int end_the_count(void *runs)
{
    if (is_victim && !freeze_end())
        world.has_thawed = true;
    return count_run(runs);
}

static bool freeze_worker(size_t step)
{
    set_up(2);
    victim_step = step;
    hold_a_worker(wait_and_become_victim, &world.victim_hold);
    while (world.accepted < backlog)
        CHECK(try_one(end_the_count));
    gate_open(&world.victim_hold);
    POLL_UNTIL(world.has_thawed);
    check_each_ran_once();
    return world.was_frozen;
}

Test(frozen_worker, causes_no_false_refusal_and_hides_no_job)
{
    backlog = 1;
    for_each_step(freeze_worker, 8);
    backlog = CAPACITY;
    for_each_step(freeze_worker, 8);
}
