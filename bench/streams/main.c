/* main.c: skua-bench-streams [THREADS], which prints two Markdown tables. */
#include "harness/support.h"
#include "streams/streams.h"

void require_ok(skua_status status)
{
    if (status != SKUA_OK)
        fail("%s", skua_strerror(status));
}

int main(int argc, char **argv)
{
    if (argc > 2)
        fail("usage: %s [THREADS]", argv[0]);
    unsigned threads = argc == 2 ? parse_count("THREADS", argv[1], MAX_THREADS) : skua_cpu_count();
    skua_config config = skua_config_fixed(threads);
    skua_pool *pool;
    require_ok(skua_pool_create(&pool, &config));
    measure_ordered_map(pool, threads);
    measure_timers(pool);
    require_ok(skua_pool_destroy(pool));
    return 0;
}
