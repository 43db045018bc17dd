/* older_structs.c: calls from programs that were built when the public structs were smaller. */
#include "support/check.h"

#include <skua.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As a size it is too large, as a time negative, and as a pointer or an enum invalid. */
enum {
    RUBBISH = 0xEE
};

/* Where a config could have ended. Some of these lie in what would have been its tail padding. */
static const size_t config_ends[] = {
    offsetof(skua_config, max_threads),
    offsetof(skua_config, keep_alive_ns),
    offsetof(skua_config, name),
    offsetof(skua_config, policy),
    offsetof(skua_config, core_timeout),
    offsetof(skua_config, pin_workers),
    offsetof(skua_config, cpus),
    offsetof(skua_config, hooks),
    offsetof(skua_config, hooks) + sizeof(skua_hooks),
    offsetof(skua_config, nice),
};

static int fail_with_seven(void *arg)
{
    (void)arg;
    return 7;
}

static skua_pool *create_from_config_of(size_t size)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = 3;
    config.size_ = (uint32_t)size;
    memset((char *)&config + size, RUBBISH, sizeof config - size);

    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void missing_fields_get_their_defaults(size_t size)
{
    skua_pool *pool = create_from_config_of(size);

    skua_future *future;
    int code;
    CHECK(skua_submit(pool, fail_with_seven, NULL, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, &code) == SKUA_FAILED && code == 7);
    skua_future_release(future);

    const skua_config defaults = SKUA_CONFIG_INIT;
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.core_threads == 3 && stats.max_threads == 3);
    CHECK(stats.keep_alive_ns == defaults.keep_alive_ns && stats.policy == defaults.policy);
    CHECK(!stats.core_timeout);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void smaller_stats_are_not_overrun(void)
{
    skua_pool *pool = create_from_config_of(sizeof(skua_config));
    const size_t size = offsetof(skua_stats, threads);
    skua_stats stats;
    memset(&stats, RUBBISH, sizeof stats);
    skua_pool_stats_sized(pool, &stats, size);

    CHECK(stats.core_threads == 3);
    for (size_t i = size; i < sizeof stats; i++)
        CHECK(((unsigned char *)&stats)[i] == RUBBISH);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static int count_items(size_t begin, size_t end, size_t participant, void *arg)
{
    (void)participant;
    *(size_t *)arg += end - begin;
    return 0;
}

static void smaller_loop_options_are_not_overread(void)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.size_ = offsetof(skua_loop_options, max_participants);
    options.max_participants = 1;
    options.grain = 1000;

    skua_pool *pool = create_from_config_of(sizeof(skua_config));
    CHECK(skua_loop_participants(pool, &options) == skua_loop_participants(pool, NULL));
    size_t items = 0;
    CHECK(skua_for_with(pool, 0, options.grain, count_items, &items, &options) == 0);
    CHECK(items == options.grain);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* The options of release 0.1. With `size` zero, they are what a designated initialiser made. */
struct first_loop_options {
    size_t size;
    size_t grain;
    size_t max_participants;
    int (*progress)(size_t done, size_t total, void *arg);
};

struct first_reduce_options {
    size_t size;
    size_t block;
    size_t max_participants;
};

/* A copy, beyond which nothing can be read. It lasts as long as the process. */
static const void *at_end_of_memory(const void *bytes, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - size, bytes, size);
}

static int check_tile(skua_tile tile, size_t participant, void *arg)
{
    return count_items(tile.row_begin, tile.row_end, participant, arg) + (int)participant;
}

static void unsized_loop_options_are_read_whole_and_no_further(void)
{
    const struct first_loop_options first = {.max_participants = 1};
    const skua_loop_options *options = at_end_of_memory(&first, sizeof first);
    skua_pool *pool = create_from_config_of(sizeof(skua_config));
    CHECK(skua_loop_participants(pool, options) == 1);
    size_t items = 0;
    CHECK(skua_for_with(pool, 0, 1000, count_items, &items, options) == 0);
    CHECK(skua_for_tiles(pool, (skua_tile){0, 1000, 0, 1}, 1, 1, check_tile, &items, options) == 0);
    CHECK(items == 2000);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void count_block(size_t begin, size_t end, void *value, void *arg)
{
    (void)arg;
    CHECK(end - begin == 10);
    ++*(size_t *)value;
}

static void add(void *value, const void *next, void *arg)
{
    (void)arg;
    *(size_t *)value += *(const size_t *)next;
}

static void unsized_reduce_options_are_read_whole_and_no_further(void)
{
    const struct first_reduce_options first = {.block = 10};
    const skua_reduce_options *options = at_end_of_memory(&first, sizeof first);
    const skua_reducer counter = {sizeof(size_t), &(const size_t){0}, count_block, add};
    skua_pool *pool = create_from_config_of(sizeof(skua_config));
    size_t blocks;
    CHECK(skua_reduce(pool, 0, 1000, &counter, NULL, &blocks, options) == SKUA_OK && blocks == 100);
    CHECK(skua_scan(pool, 0, 500, &counter, count_block, NULL, &blocks, options) == SKUA_OK);
    CHECK(blocks == 50);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

int main(void)
{
    for (size_t i = 0; i < sizeof config_ends / sizeof *config_ends; i++)
        missing_fields_get_their_defaults(config_ends[i]);
    smaller_stats_are_not_overrun();
    smaller_loop_options_are_not_overread();
    unsized_loop_options_are_read_whole_and_no_further();
    unsized_reduce_options_are_read_whole_and_no_further();
    return 0;
}
