/* Situations that have hung or misled other runtimes. */
#include "support/check.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sched.h>
#include <skua.h>

static skua_pool *open_pool(size_t workers)
{
    skua_config config = skua_config_fixed(workers);
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static skua_status run_and_get(skua_pool *pool, skua_job job, int64_t timeout_ns)
{
    skua_future *future;
    CHECK(skua_submit_with(pool, &job, &future) == SKUA_OK);
    skua_status status = skua_future_get(future, timeout_ns, NULL);
    skua_future_release(future);
    return status;
}

/* --- A recursion through futures, whose priority varies with its depth --- */

struct call {
    int n;
    int result;
};

static int fib(void *arg)
{
    struct call *call = arg;
    call->result = call->n;
    if (call->n < 2)
        return 0;
    struct call children[] = {{call->n - 1, 0}, {call->n - 2, 0}};
    skua_future *futures[2];
    for (int i = 0; i < 2; i++) {
        skua_priority priority = (skua_priority)(SKUA_LOW + children[i].n % 4);
        skua_job job = {.fn = fib, .arg = &children[i], .priority = priority};
        CHECK(skua_submit_with(NULL, &job, &futures[i]) == SKUA_OK);
    }
    CHECK(skua_wait_all(futures, 2, SKUA_FOREVER) == SKUA_OK);
    skua_future_release(futures[0]);
    skua_future_release(futures[1]);
    call->result = children[0].result + children[1].result;
    return 0;
}

Test(tangle, an_urgent_stranger_never_hides_a_waiters_own_job)
{
    skua_pool *pool = open_pool(2);
    struct call root = {20, 0};
    CHECK(run_and_get(pool, (skua_job){.fn = fib, .arg = &root}, SKUA_FOREVER) == SKUA_OK);
    cr_assert_eq(root.result, 6765);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* --- Waiting for another pool --- */

static skua_pool *pools[2];
static _Thread_local bool is_waiting_for_the_other;

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void wait_for_the_other_pool(size_t begin, size_t end, void *unused)
{
    (void)unused;
    for (size_t i = begin; i < end; i++) {
        CHECK(!is_waiting_for_the_other);
        is_waiting_for_the_other = true;
        CHECK(run_and_get(pools[1], (skua_job){.fn = do_nothing}, SKUA_FOREVER) == SKUA_OK);
        is_waiting_for_the_other = false;
    }
}

Test(tangle, a_wait_for_another_pool_starts_nothing_from_this_one)
{
    pools[0] = open_pool(3);
    pools[1] = open_pool(1);
    skua_for(pools[0], 0, 1000, wait_for_the_other_pool, NULL);
    cr_assert_eq(skua_pool_destroy(pools[0]), SKUA_OK);
    cr_assert_eq(skua_pool_destroy(pools[1]), SKUA_OK);
}

/* From the only worker of one pool to that of the other, and back. */
static int bounce(void *hops);

static int hop(void *hops)
{
    size_t left = --*(size_t *)hops;
    return run_and_get(pools[left % 2], (skua_job){.fn = bounce, .arg = hops}, SKUA_FOREVER) !=
           SKUA_OK;
}

static int bounce(void *hops)
{
    return *(size_t *)hops > 0 ? skua_blocking(hop, hops) : 0;
}

Test(tangle, a_cycle_of_pools_finishes_if_its_waits_are_declared)
{
    skua_config config = skua_config_single();
    config.spare_threads = 2;
    for (size_t i = 0; i < 2; i++)
        CHECK(skua_pool_create(&pools[i], &config) == SKUA_OK);
    size_t hops = 5;
    cr_assert_eq(bounce(&hops), 0);
    cr_assert_eq(hops, 0);
    for (size_t i = 0; i < 2; i++)
        CHECK(skua_pool_destroy(pools[i]) == SKUA_OK);
}

/* --- A kernel that was built for more CPUs than a cpu_set_t holds --- */

static size_t smallest_mask;

int __real_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask);
int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask);

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    if (size >= smallest_mask)
        return __real_sched_getaffinity(thread, size, mask);
    errno = EINVAL;
    return -1;
}

Test(tangle, cpus_are_counted_where_small_masks_are_refused)
{
    unsigned usual = skua_cpu_count();
    smallest_mask = 8 * sizeof(cpu_set_t);
    cr_assert_eq(skua_cpu_count(), usual);
}
