/* showcase.c: do a little work in three pools, and print `table` or `prometheus`. For formats.sh.
 */
#include "support/check.h"

#include <skua.h>
#include <string.h>

static int nap(void *unused)
{
    (void)unused;
    return (int)skua_sleep(1000000);
}

static skua_pool *run_jobs(skua_pool *pool, int jobs)
{
    for (int i = 0; i < jobs; i++)
        CHECK(skua_execute(pool, nap, NULL) == SKUA_OK);
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    return pool;
}

/* Once the workers have gone, so that the caller runs them all. */
static skua_pool *run_tasks(skua_pool *pool, int tasks)
{
    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    skua_group *group;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    for (int i = 0; i < tasks; i++)
        skua_group_spawn(group, nap, NULL, 0);
    skua_group_destroy(group);
    return pool;
}

static skua_pool *open_timed(const char *name)
{
    skua_config config = skua_config_fixed(2);
    config.name = name;
    config.timing = true;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    skua_pool *pools[] = {run_tasks(run_jobs(open_timed("io"), 5), 4),
                          run_jobs(open_timed("a\"} 1\n# b\\\xff\x1b"), 3), NULL};
    if (strcmp(argv[1], "table") == 0)
        CHECK(skua_write_table(pools[0], stdout) == SKUA_OK &&
              skua_write_table(pools[1], stdout) == SKUA_OK);
    else
        CHECK(skua_write_prometheus(pools, 3, stdout) == SKUA_OK);
    skua_pool_destroy(pools[0]);
    skua_pool_destroy(pools[1]);
    run_jobs(NULL, 2); /* the default pool is never destroyed */
}
