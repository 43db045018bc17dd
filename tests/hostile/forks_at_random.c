/* P14: forks from every kind of callback, while pools are made, resized and short of workers. */
#include "child.h"
#include "tour.h"

#include "support/check.h"
#include "support/poll.h"
#include "support/rng.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum place {
    OUTSIDE,
    JOB,
    BLOCKING_JOB,
    TIMER,
    FOLLOW_UP,
    RELEASE_CALLBACK,
    DONE_CALLBACK,
    LOOP_BODY,
    WORKER_START,
    WORKER_STOP,
    BEFORE_JOB,
    AFTER_JOB,
    PLACES
};

static struct rng rng;
static skua_pool *pool;
static pid_t parent;
static _Atomic enum place chosen = PLACES;
static uint64_t child_s_choices;
static atomic_bool has_forked;
static atomic_bool is_over;

static bool child_chooses(void)
{
    bool choice = child_s_choices & 1;
    child_s_choices >>= 1;
    return choice;
}

static void be_a_child(void)
{
    CHECK(!skua_stop_requested());
    if (child_chooses())
        tour_tasks(pool);
    if (child_chooses())
        tour_tasks(NULL);
    if (child_chooses())
        tour_jobs(NULL);
    if (child_chooses())
        tour_new_pool();
    if (child_chooses())
        child_must_pass(be_a_child);
    if (child_chooses())
        CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    if (child_chooses())
        exit(EXIT_SUCCESS); /* NOLINT(concurrency-mt-unsafe): that is what is tested */
}

static void pass(enum place place)
{
    if (getpid() != parent || !atomic_compare_exchange_strong(&chosen, &place, PLACES))
        return;
    child_must_pass(be_a_child);
    has_forked = true;
}

/* --- The parent's callbacks. Only the hooks may be called in a child. --- */

static void pass_in_parent(enum place place)
{
    CHECK(getpid() == parent);
    pass(place);
}

static int job(void *place)
{
    pass_in_parent(*(const enum place *)place);
    return 0;
}

static int block(void *place)
{
    return skua_blocking(job, place);
}

static void release(void *unused)
{
    (void)unused;
    pass_in_parent(RELEASE_CALLBACK);
}

static void done(skua_future *future, void *unused)
{
    (void)future;
    (void)unused;
    pass_in_parent(DONE_CALLBACK);
}

static void body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    for (; begin < end; begin++)
        pass_in_parent(LOOP_BODY);
}

static int worker_start(void *unused)
{
    (void)unused;
    pass(WORKER_START);
    return 0;
}

static void worker_stop(void *unused)
{
    (void)unused;
    pass(WORKER_STOP);
}

static void before_job(const skua_job *started, void *unused)
{
    (void)started;
    (void)unused;
    pass(BEFORE_JOB);
}

static void after_job(const skua_job *ended, int code, void *unused)
{
    (void)ended;
    (void)code;
    (void)unused;
    pass(AFTER_JOB);
}

static void pass_every_place(void)
{
    static enum place places[] = {JOB, BLOCKING_JOB, TIMER, FOLLOW_UP};
    skua_job plain = {.fn = job, .arg = &places[0], .release = release};
    skua_job timed = {.fn = job, .arg = &places[2]};
    skua_job follower = {.fn = job, .arg = &places[3]};
    skua_future *futures[5];
    CHECK(skua_submit_with(pool, &plain, &futures[0]) == SKUA_OK);
    CHECK(skua_submit(pool, block, &places[1], &futures[1]) == SKUA_OK);
    CHECK(skua_schedule(pool, &timed, &(skua_timer){.delay_ns = 1000}, &futures[2]) == SKUA_OK);
    for (size_t i = 3; i < 5; i++) {
        CHECK(skua_future_on_done(futures[2], done, NULL) == SKUA_OK);
        CHECK(skua_future_then(futures[2], pool, &follower, &futures[i]) == SKUA_OK);
    }
    skua_for(pool, 0, 64, body, NULL);
    pass(OUTSIDE);
    CHECK(skua_wait_all(futures, 5, SKUA_FOREVER) == SKUA_OK);
    for (size_t i = 0; i < 5; i++)
        skua_future_release(futures[i]);
    if (chosen == WORKER_START || chosen == WORKER_STOP)
        POLL_UNTIL(skua_pool_stats(pool).threads == 0);
}

static void *disturb(void *own_rng)
{
    while (!is_over) {
        size_t size = 1 + rng_below(own_rng, 4);
        skua_pool *target = rng_below(own_rng, 2) ? pool : NULL;
        CHECK(skua_pool_resize(target, size, size) == SKUA_OK);
        if (rng_below(own_rng, 2))
            tour_tasks(NULL);
        else
            tour_new_pool();
    }
    return NULL;
}

static void be_a_parent(void)
{
    parent = getpid();
    skua_config config = skua_config_fixed(2);
    config.core_timeout = true;
    config.keep_alive_ns = 1 + (int64_t)rng_below(&rng, 1000000);
    config.timing = rng_below(&rng, 2);
    config.spare_threads =
        rng_below(&rng, 3); /* each stands by for a while after skua_blocking() */
    config.hooks = (skua_hooks){.worker_start = worker_start,
                                .worker_stop = worker_stop,
                                .before_job = before_job,
                                .after_job = after_job};
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);

    pthread_t disturber;
    struct rng disturber_s = rng_split(&rng);
    CHECK(pthread_create(&disturber, NULL, disturb, &disturber_s) == 0);
    for (size_t forks = 0; forks < 8; forks++) {
        child_s_choices = rng_next(&rng) & 0xffff;
        has_forked = false;
        chosen = (enum place)rng_below(&rng, PLACES);
        while (chosen != PLACES)
            pass_every_place();
        POLL_UNTIL(has_forked);
    }
    is_over = true;
    CHECK(pthread_join(disturber, NULL) == 0);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* Each parent is a new process, so that its first fork may meet the making of its default pool. */
Test(fork, from_anywhere_at_any_time)
{
    struct rng seeds = rng_seeded();
    for (size_t round = test_size(10, 300); round > 0; round--) {
        rng = rng_split(&seeds);
        child_must_pass(be_a_parent);
    }
}
