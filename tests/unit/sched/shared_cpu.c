/* A worker that shares its CPU with a producer of single jobs sleeps between them. */
#include "rig.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <time.h>

/* The longest spin that a worker may cut short. */
#define SPIN_NS (MS - 1)

static skua_pool *open_on_my_cpu(skua_config config, int64_t spin_ns)
{
    int cpu = sched_getcpu();
    cr_assert_geq(cpu, 0);
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    cr_assert_eq(sched_setaffinity(0, sizeof only, &only), 0);
    config.spin_ns = spin_ns;
    return open_pool_with(config);
}

struct moment {
    skua_pool *pool;
    uint64_t parks;
    int64_t time_ns;
};

static void note_moment(void *arg)
{
    struct moment *moment = arg;
    moment->parks = skua_pool_stats(moment->pool).parks;
    moment->time_ns = monotonic_ns();
}

/* Never true of a worker that spins its time out. A busy machine only calls for another try. */
static bool parks_early_after_a_job(skua_pool *pool)
{
    struct moment job = {.pool = pool};
    struct moment later = job;
    run_as_job(pool, note_moment, &job);
    CHECK(nanosleep(&(struct timespec){.tv_nsec = SPIN_NS / 10}, NULL) == 0);
    note_moment(&later);
    return later.parks > job.parks && later.time_ns - job.time_ns < SPIN_NS;
}

Test(shared_cpu, a_worker_parks_early_and_wakes_for_the_next_job)
{
    skua_pool *pool = open_on_my_cpu(fixed_size(1), SPIN_NS);
    for (int round = 0; round < 3; round++)
        POLL_UNTIL(parks_early_after_a_job(pool));
    close_pool(pool);
}

Test(shared_cpu, a_worker_that_has_parked_early_still_times_out)
{
    skua_config config = fixed_size(1);
    config.core_timeout = true;
    config.keep_alive_ns = 100 * MS;
    skua_pool *pool = open_on_my_cpu(config, SPIN_NS);
    POLL_UNTIL(parks_early_after_a_job(pool));
    POLL_UNTIL(skua_pool_stats(pool).threads == 0);
    close_pool(pool);
}

Test(shared_cpu, a_worker_told_to_spin_for_ever_never_parks)
{
    skua_pool *pool = open_on_my_cpu(fixed_size(1), SKUA_FOREVER);
    for (int round = 0; round < 100; round++)
        cr_assert_not(parks_early_after_a_job(pool));
    cr_assert_eq(skua_pool_stats(pool).parks, 0);
    close_pool(pool);
}
