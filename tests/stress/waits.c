/* waits.c: random graphs of jobs that wait for each other in every way, inside every kind of pool.
 *
 * A job waits only for its descendants, and for roots of a lower rank than its own. It uses no pool
 * before its own, unless at most one has a maximum. So every round must end (P11).
 */
#include "support/check.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <errno.h>
#include <pthread.h>
#include <skua.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MICROSECOND INT64_C(1000)
#define MOST_POOLS 3
#define MOST_ROOTS 100
#define MOST_CHILDREN 4
#define DEPTH 4
#define JOBS_PER_ROUND 600

static struct {
    skua_pool *pools[MOST_POOLS];
    size_t maximums[MOST_POOLS];
    size_t spares[MOST_POOLS];
    size_t pool_count;
    bool is_circular; /* any pool may wait for any other */
    size_t bounded;   /* if so, the one pool that may have a maximum, if there is such a pool */
    size_t root_pools[MOST_ROOTS];
    _Atomic(skua_future *) roots[MOST_ROOTS];
    atomic_long jobs_left;
    atomic_long unreleased;
    atomic_long callbacks_due;
    atomic_long starts_until_failure;
} game;

static atomic_bool threads_are_scarce;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
                          void *arg);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
                          void *arg);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
                          void *arg)
{
    static atomic_uint calls;
    if (threads_are_scarce && calls++ % 8 != 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, fn, arg);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct node {
    struct rng rng;
    size_t rank;
    size_t pool;
    unsigned depth;
};

static void act(struct node *node);

static bool one_in(struct node *node, uint64_t odds)
{
    return rng_below(&node->rng, odds) == 0;
}

static size_t pick_pool(struct node *node)
{
    size_t first = game.is_circular ? 0 : node->pool;
    return one_in(node, 2) ? node->pool : first + rng_below(&node->rng, game.pool_count - first);
}

static int64_t pick_timeout(struct node *node)
{
    return one_in(node, 5) ? (int64_t)rng_below(&node->rng, 300) * MICROSECOND : SKUA_FOREVER;
}

static struct node child_of(struct node *node, size_t pool)
{
    return (struct node){rng_split(&node->rng), node->rank, pool, node->depth + 1};
}

static int run_node(void *node)
{
    act(node);
    return one_in(node, 30);
}

static void release_node(void *node)
{
    free(node);
    game.unreleased--;
}

static skua_job job_for(struct node node)
{
    struct node *copy = malloc(sizeof *copy);
    CHECK(copy);
    *copy = node;
    game.unreleased++;
    return (skua_job){.fn = run_node, .arg = copy, .release = release_node};
}

/* NULL if there is none that the node may wait for. */
static skua_future *pick_root(struct node *node)
{
    if (node->rank == 0)
        return NULL;
    size_t rank = rng_below(&node->rng, node->rank);
    return game.is_circular || game.root_pools[rank] >= node->pool ? game.roots[rank] : NULL;
}

/* A plain job, a timer, or a follow-up of `leader`. NULL if it is refused. */
static skua_future *start_child(struct node *node, skua_future *leader)
{
    size_t index = pick_pool(node);
    skua_pool *pool = game.pools[index];
    skua_job job = job_for(child_of(node, index));
    if (one_in(node, 8))
        job.priority = one_in(node, 2) ? SKUA_LOW : SKUA_URGENT;
    skua_timer timer = {.delay_ns = (int64_t)rng_below(&node->rng, 200) * MICROSECOND};
    skua_future *future = NULL;
    skua_status status;
    if (leader && one_in(node, 3))
        status = skua_future_then(leader, pool, &job, &future);
    else if (one_in(node, 8))
        status = skua_schedule(pool, &job, &timer, &future);
    else
        status = skua_submit_with(pool, &job, &future);
    if (status != SKUA_OK)
        release_node(job.arg);
    return status == SKUA_OK ? future : NULL;
}

static bool has_settled(skua_future *future)
{
    return skua_future_state(future) >= SKUA_JOB_DONE;
}

/* Whether a wait has come to its end. If not, it must have had a reason. */
static bool has_ended(skua_status status, int64_t timeout_ns)
{
    CHECK(status != SKUA_TIMEOUT || timeout_ns != SKUA_FOREVER);
    CHECK(status != SKUA_STOPPED || skua_stop_requested());
    return status != SKUA_TIMEOUT && status != SKUA_STOPPED;
}

static void get(skua_future *future, int64_t timeout_ns)
{
    if (future && has_ended(skua_future_get(future, timeout_ns, NULL), timeout_ns))
        CHECK(has_settled(future));
}

static void take_each(skua_future **futures, size_t count, int64_t timeout_ns)
{
    skua_completions *queue;
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    for (size_t i = 0; i < count; i++)
        CHECK(!futures[i] || skua_completions_add(queue, futures[i], NULL) == SKUA_OK);
    while (skua_completions_count(queue) > 0 &&
           has_ended(skua_completions_take(queue, timeout_ns, NULL, NULL), timeout_ns))
        continue;
    skua_completions_destroy(queue);
}

/* Exchange `future` for a composite of it and `other`. Either may be NULL. */
static skua_future *combine(struct node *node, skua_future *future, skua_future *other)
{
    skua_future *inputs[] = {other, future};
    skua_future *composite;
    bool is_any = future && one_in(node, 2);
    CHECK((is_any ? skua_when_any : skua_when_all)(inputs, 2, &composite) == SKUA_OK);
    skua_future_release(future);
    return composite;
}

static void wait_for_children(struct node *node)
{
    skua_future *futures[MOST_CHILDREN];
    size_t count = 1 + rng_below(&node->rng, MOST_CHILDREN);
    for (size_t i = 0; i < count; i++) {
        skua_future *earlier = i > 0 ? futures[i - 1] : pick_root(node);
        futures[i] = start_child(node, earlier);
        if (one_in(node, 3))
            futures[i] = combine(node, futures[i], earlier);
    }
    if (one_in(node, 10))
        skua_future_cancel(futures[rng_below(&node->rng, count)]);

    int64_t timeout_ns = pick_timeout(node);
    size_t index;
    switch (rng_below(&node->rng, 4)) {
    case 0:
        for (size_t i = count; i-- > 0;)
            get(futures[i], timeout_ns);
        break;
    case 1:
        if (has_ended(skua_wait_all(futures, count, timeout_ns), timeout_ns))
            for (size_t i = 0; i < count; i++)
                CHECK(has_settled(futures[i]));
        break;
    case 2: {
        skua_status status = skua_wait_any(futures, count, timeout_ns, &index);
        if (status != SKUA_INVALID && has_ended(status, timeout_ns))
            CHECK(has_settled(futures[index]));
        break;
    }
    default:
        take_each(futures, count, timeout_ns);
    }

    for (size_t i = 0; i < count; i++) {
        if (one_in(node, 4)) {
            skua_future_cancel(futures[i]);
            skua_future_get(futures[i], SKUA_FOREVER, NULL);
            CHECK(has_settled(futures[i]));
        }
        skua_future_release(futures[i]);
    }
}

static void invoke(struct node *node)
{
    size_t index = pick_pool(node);
    skua_job jobs[MOST_CHILDREN];
    size_t count = 1 + rng_below(&node->rng, MOST_CHILDREN);
    for (size_t i = 0; i < count; i++)
        jobs[i] = job_for(child_of(node, index));
    int64_t timeout_ns = pick_timeout(node);
    skua_pool *pool = game.pools[index];
    has_ended(one_in(node, 2) ? skua_invoke_all(pool, jobs, count, timeout_ns, NULL)
                              : skua_invoke_any(pool, jobs, count, timeout_ns, NULL, NULL),
              timeout_ns);
}

static void run_nodes(size_t begin, size_t end, void *nodes)
{
    for (size_t i = begin; i < end; i++)
        act((struct node *)nodes + i);
}

static void fork_tasks(struct node *node)
{
    size_t index = pick_pool(node);
    struct node nodes[MOST_CHILDREN];
    for (size_t i = 0; i < MOST_CHILDREN; i++)
        nodes[i] = child_of(node, index);
    if (one_in(node, 2)) {
        skua_for(game.pools[index], 0, MOST_CHILDREN, run_nodes, nodes);
        return;
    }
    skua_group *group;
    CHECK(skua_group_create(&group, game.pools[index], NULL) == SKUA_OK);
    for (size_t i = 0; i < MOST_CHILDREN; i++)
        skua_group_spawn(group, run_node, &nodes[i], sizeof *nodes);
    has_ended(skua_group_wait(group, NULL), SKUA_FOREVER);
    skua_group_destroy(group);
}

/* A job that did not run is settled by a thread that may be in the middle of anything. */
static void call_back(skua_future *future, void *node)
{
    if (skua_future_state(future) == SKUA_JOB_DONE)
        act(node);
    free(node);
    game.callbacks_due--;
}

static void add_callback(struct node *node)
{
    skua_future *future = start_child(node, NULL);
    if (!future)
        return;
    struct node *child = malloc(sizeof *child);
    CHECK(child);
    *child = child_of(node, game.pool_count - 1);
    child->rank = 0;
    game.callbacks_due++;
    CHECK(skua_future_on_done(future, call_back, child) == SKUA_OK);
    skua_future_release(future);
}

static int fail_in_the_end(void *node)
{
    act(node);
    return one_in(node, 2);
}

static void wait_for_periodic_job(struct node *node)
{
    size_t index = pick_pool(node);
    skua_job job = job_for(child_of(node, index));
    job.fn = fail_in_the_end;
    skua_timer timer = {.period_ns = 20 * MICROSECOND};
    skua_future *future;
    if (skua_schedule(game.pools[index], &job, &timer, &future) != SKUA_OK) {
        release_node(job.arg);
        return;
    }
    get(future, pick_timeout(node));
    skua_future_release(future);
}

static void act(struct node *node)
{
    if (one_in(node, 3))
        get(pick_root(node), pick_timeout(node));
    if (node->depth >= DEPTH || game.jobs_left-- <= 0)
        return;
    switch (rng_below(&node->rng, 12)) {
    case 0:
        invoke(node);
        break;
    case 1:
    case 2:
    case 3:
        fork_tasks(node);
        break;
    case 4:
        add_callback(node);
        break;
    case 5:
        wait_for_periodic_job(node);
        break;
    case 6:
        skua_blocking(run_node, node);
        break;
    default:
        wait_for_children(node);
    }
}

static int start_worker(void *unused)
{
    (void)unused;
    return --game.starts_until_failure == 0;
}

static void ignore_failure(const skua_job *job, int code, void *unused)
{
    (void)job;
    (void)code;
    (void)unused;
}

static bool may_have_maximum(size_t index)
{
    return !game.is_circular || index == game.bounded;
}

static void open_pool(struct node *driver, size_t index)
{
    size_t size = 1 + rng_below(&driver->rng, 3);
    skua_config presets[] = {skua_config_cpu(), skua_config_fixed(size), skua_config_cached(size),
                             skua_config_io(size)};
    size_t preset = may_have_maximum(index) ? rng_below(&driver->rng, 4) : 0;
    skua_config config = presets[preset];
    if (preset == 0)
        config.core_threads = size;
    if (one_in(driver, 3)) {
        config.queue_capacity = rng_below(&driver->rng, 8);
        config.policy = one_in(driver, 4) ? SKUA_ABORT : SKUA_BLOCK;
    }
    if (one_in(driver, 2))
        config.spin_ns = 0;
    config.hooks.worker_start = start_worker;
    config.hooks.on_failure = ignore_failure;
    if (preset == 1 && one_in(driver, 3))
        config.spare_threads = 1 + rng_below(&driver->rng, 3);
    game.spares[index] = config.spare_threads == SKUA_AUTO ? 0 : config.spare_threads;
    game.maximums[index] = config.max_threads;
    CHECK(skua_pool_create(&game.pools[index], &config) == SKUA_OK);
}

static void disturb(struct node *driver, size_t roots)
{
    size_t index = rng_below(&driver->rng, game.pool_count);
    skua_pool *pool = game.pools[index];
    size_t size = 1 + rng_below(&driver->rng, 3);
    switch (rng_below(&driver->rng, 12)) {
    case 0:
        skua_shutdown(pool);
        break;
    case 1:
        skua_shutdown_now(pool);
        break;
    case 2:
        skua_shutdown_drain(pool, NULL, NULL);
        break;
    case 3:
        if ((may_have_maximum(index) || game.pool_count == 1) &&
            skua_pool_resize(pool, size, size) == SKUA_OK && size > game.maximums[index])
            game.maximums[index] = size;
        break;
    case 4:
        threads_are_scarce = game.pool_count == 1;
        break;
    default:
        skua_future_cancel(game.roots[rng_below(&driver->rng, roots)]);
    }
}

static void play_round(struct node *driver)
{
    game.pool_count = 1 + rng_below(&driver->rng, MOST_POOLS);
    game.is_circular = !one_in(driver, 3);
    game.bounded = rng_below(&driver->rng, game.pool_count + 1);
    game.jobs_left = JOBS_PER_ROUND;
    game.starts_until_failure = one_in(driver, 10) ? 1 + (long)rng_below(&driver->rng, 20) : 0;
    for (size_t i = 0; i < game.pool_count; i++)
        open_pool(driver, i);

    size_t roots = 1 + rng_below(&driver->rng, one_in(driver, 4) ? MOST_ROOTS : 10);
    for (size_t i = 0; i < roots; i++) {
        game.roots[i] = NULL;
        game.root_pools[i] = rng_below(&driver->rng, game.pool_count);
    }
    for (driver->rank = roots; driver->rank-- > 0;) {
        size_t index = game.root_pools[driver->rank];
        skua_job job = job_for(child_of(driver, index));
        skua_future *future;
        if (skua_submit_with(game.pools[index], &job, &future) == SKUA_OK)
            game.roots[driver->rank] = future;
        else
            release_node(job.arg);
    }
    driver->rank = roots;
    act(driver);
    disturb(driver, roots);

    while (game.unreleased > 0 || game.callbacks_due > 0)
        skua_sleep(200 * MICROSECOND);
    threads_are_scarce = false;
    for (size_t i = 0; i < game.pool_count; i++) {
        CHECK(skua_pool_stats(game.pools[i]).peak_threads <= game.maximums[i] + game.spares[i]);
        CHECK(skua_pool_destroy(game.pools[i]) == SKUA_OK);
    }
    for (size_t i = 0; i < roots; i++)
        skua_future_release(game.roots[i]);
}

int main(void)
{
    struct node driver = {.rng = rng_seeded()};
    for (size_t round = 0; round < test_size(250, 25000); round++) {
        watchdog_arm("a round", 60);
        play_round(&driver);
    }
    return 0;
}
