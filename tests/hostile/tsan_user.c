/* A user's program under ThreadSanitizer. It passes plain data every way that Skua promises to
 * order. Given `task` or `job`, it also makes a race of that kind. Given `abandon`, it exits
 * after threads have ended in pools that it never destroys. */
#include "tour.h"

#include "support/check.h"
#include "support/poll.h"
#include "support/threads.h"

#include <stdlib.h>
#include <string.h>

struct parcel {
    int data;
    atomic_bool has_arrived; /* relaxed, so that it orders nothing */
};

/* Not on the stack, where clang 14 leaves some accesses to a struct's fields unchecked. */
static struct parcel *new_parcel(void)
{
    struct parcel *parcel = malloc(sizeof *parcel);
    CHECK(parcel);
    *parcel = (struct parcel){.data = 1};
    return parcel;
}

static void write_parcel(void *arg)
{
    struct parcel *parcel = arg;
    parcel->data++;
    atomic_store_explicit(&parcel->has_arrived, true, memory_order_relaxed);
}

static int as_a_job(void *parcel)
{
    write_parcel(parcel);
    return 0;
}

static const char *race = "";

/* Wait until another thread has written, and look too early if a race is wanted here. */
static void linger(struct parcel *parcel, const char *kind)
{
    POLL_UNTIL(atomic_load_explicit(&parcel->has_arrived, memory_order_relaxed));
    if (strcmp(race, kind) == 0)
        CHECK(parcel->data != 0);
}

static void pass_through_a_task(void *unused)
{
    (void)unused;
    struct parcel *parcel = new_parcel();
    skua_task task;
    skua_spawn(&task, write_parcel, parcel);
    linger(parcel, "task");
    skua_sync(&task);
    CHECK(parcel->data == 2);
    free(parcel);
}

static void pass_through_a_job(skua_pool *pool)
{
    struct parcel *parcel = new_parcel();
    skua_future *future;
    CHECK(skua_submit(pool, as_a_job, parcel, &future) == SKUA_OK);
    linger(parcel, "job");
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK && parcel->data == 2);
    free(parcel);
    skua_future_release(future);
}

static void spawn_a_burst(void *unused)
{
    static skua_task tasks[10000];
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        skua_spawn(&tasks[i], free, unused);
    for (size_t i = sizeof tasks / sizeof *tasks; i-- > 0;)
        skua_sync(&tasks[i]);
}

static void abandon_pools(void)
{
    static skua_pool *pool;
    skua_config config = skua_config_cached(2);
    config.keep_alive_ns = 1;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    skua_run(pool, spawn_a_burst, NULL);
    pass_through_a_job(pool);
    POLL_UNTIL(thread_count_named("skua-") == 0);

    CHECK(skua_pool_set_keep_alive(pool, SKUA_FOREVER, false) == SKUA_OK);
    pass_through_a_job(pool);
    skua_shutdown(pool); /* no reaper joins this worker */
    POLL_UNTIL(thread_count_named("skua-") == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        race = argv[1];
    if (strcmp(race, "abandon") == 0) {
        abandon_pools();
        return EXIT_SUCCESS;
    }
    skua_config config = skua_config_fixed(3);
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    for (int round = 0; round < 10; round++) {
        skua_run(pool, pass_through_a_task, NULL);
        pass_through_a_job(pool);
        tour_new_pool();
        tour_observed_pool();
    }
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    return EXIT_SUCCESS;
}
