/* leading_fields.c: calls from bindings that declare only the first fields of a struct. */
#include "support/check.h"

#include <skua.h>
#include <string.h>

/* As a size it is too large, as a time negative, and as a pointer or an enum invalid. */
enum {
    RUBBISH = 0xEE
};

/* Where a binding's config could end. Some of these lie in what would be its tail padding. */
static const size_t config_ends[] = {
    offsetof(skua_config, max_threads),
    offsetof(skua_config, keep_alive_ns),
    offsetof(skua_config, name),
    offsetof(skua_config, policy),
    offsetof(skua_config, core_timeout),
    offsetof(skua_config, pin_workers),
    offsetof(skua_config, cpus),
    offsetof(skua_config, hooks),
    offsetof(skua_config, hooks.reserved_),
    offsetof(skua_config, spare_threads),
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
    config.size_ = size;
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

static void smaller_snapshots_give_the_same_advice(void)
{
    skua_stats now = {.cpus = 2, .sampled = {.jobs = 3, .compute_ns = 300, .blocked_ns = 1000}};
    skua_stats since = {.sampled = {.jobs = 1, .compute_ns = 100, .blocked_ns = 200}};
    skua_advice advice;
    memset(&advice, RUBBISH, sizeof advice);
    CHECK(skua_advise_sized(&now, &since, offsetof(skua_stats, sampled.reserved_), 1, 0, &advice,
                            sizeof advice.threads) == SKUA_OK);
    CHECK(advice.threads == 10 && *(unsigned char *)&advice.jobs_per_second == RUBBISH);
    CHECK(skua_advise_sized(&now, NULL, offsetof(skua_stats, sampled), 1, 0, &advice,
                            sizeof advice) == SKUA_INVALID);
    CHECK(skua_advise_sized(NULL, NULL, sizeof now, 1, 0, &advice, sizeof advice) == SKUA_INVALID);
}

static void a_config_must_not_skip_the_reserved_part_of_its_hooks(void)
{
    const size_t end_of_hooks = offsetof(skua_config, hooks.reserved_);
    skua_config config;
    CHECK(skua_config_init_sized(&config, end_of_hooks, SKUA_PRESET_DEFAULT, 0) == SKUA_OK);
    CHECK(skua_config_init_sized(&config, end_of_hooks + sizeof config.spare_threads,
                                 SKUA_PRESET_DEFAULT, 0) == SKUA_INVALID);
}

int main(void)
{
    for (size_t i = 0; i < sizeof config_ends / sizeof *config_ends; i++)
        missing_fields_get_their_defaults(config_ends[i]);
    smaller_stats_are_not_overrun();
    smaller_loop_options_are_not_overread();
    smaller_snapshots_give_the_same_advice();
    a_config_must_not_skip_the_reserved_part_of_its_hooks();
    return 0;
}
