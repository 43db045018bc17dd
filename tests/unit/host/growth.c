/* growth.c: cost follows the work, as counted in the library's basic blocks, and memory returns. */
#include "api/pool.h"
#include "sched/steal/search.h"
#include "support/check.h"
#include "support/poll.h"
#include "workloads.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <stdatomic.h>

#define STACK_BYTES ((size_t)256 << 20)

/* Ten times the size may cost this many times as much. A sort needs 13, and a square 100. */
#define MOST_GROWTH 20

static _Thread_local size_t own_blocks;
static atomic_size_t blocks_of_ended_threads;
static pthread_key_t exit_key;
static _Thread_local bool is_enlisted;

static void hand_in(void *unused)
{
    (void)unused;
    blocks_of_ended_threads += own_blocks;
}

__attribute__((constructor(101))) static void make_exit_key(void)
{
    CHECK(pthread_key_create(&exit_key, hand_in) == 0);
}

void count_block(void) __asm__("__sanitizer_cov_trace_pc");

void count_block(void)
{
    own_blocks++;
    if (!is_enlisted)
        is_enlisted = pthread_setspecific(exit_key, &exit_key) == 0;
}

/* Loops in it have a team, but no worker can start, so that nobody spins and the counts repeat. */
static skua_pool *open_lonely_pool(void)
{
    skua_config config = skua_config_fixed(2);
    config.stack_size = STACK_BYTES;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    pool_sched(pool)->workers.next_thief_start = NEVER;
    return pool;
}

struct trial {
    const struct workload *workload;
    size_t size;
    skua_pool *pool;
    size_t blocks; /* on the trial's thread, and on those that it has started */
};

static int run_trial(void *arg)
{
    struct trial *trial = arg;
    size_t before = own_blocks + blocks_of_ended_threads;
    trial->workload->run(trial->pool, trial->size);
    trial->blocks = own_blocks + blocks_of_ended_threads - before;
    return 0;
}

static void *run_trial_outside(void *trial)
{
    run_trial(trial);
    return NULL;
}

static void on_a_large_stack(void *(*body)(void *), void *arg)
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);
    CHECK(pthread_create(&thread, &attributes, body, arg) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
}

static size_t count_blocks(const struct workload *workload, size_t size, bool inside)
{
    struct trial trial = {workload, size, open_lonely_pool(), 0};
    if (inside)
        CHECK(skua_execute(trial.pool, run_trial, &trial) == SKUA_OK);
    else
        on_a_large_stack(run_trial_outside, &trial);
    CHECK(skua_await_idle(trial.pool, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_pool_destroy(trial.pool) == SKUA_OK);
    return trial.blocks;
}

static void check_growth(bool inside)
{
    skua_config config = skua_config_single();
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    for (const struct workload *each = workloads; each->name; each++) {
        size_t usual = count_blocks(each, each->usual_size, inside);
        size_t large = count_blocks(each, 10 * each->usual_size, inside);
        cr_log_info("%s, %zu: %zu blocks, times %.1f", each->name, each->usual_size, usual,
                    (double)large / (double)usual);
        cr_expect(large <= MOST_GROWTH * usual, "%s: %zu blocks, and then %zu", each->name, usual,
                  large);
    }
}

Test(growth, is_linear_outside_a_pool)
{
    check_growth(false);
}

Test(growth, is_linear_inside_a_job)
{
    check_growth(true);
}

/* --- What many groups cost others, and leave behind --- */

static size_t blocks_of_last_pass;

static void count_a_pass(skua_pool *pool, size_t groups)
{
    (void)groups;
    size_t before = own_blocks;
    CHECK(!table_shows_work(&pool_sched(pool)->table, ALL_ACTIVE_BITS));
    blocks_of_last_pass = own_blocks - before;
}

Test(growth, idle_groups_cost_a_searcher_nothing)
{
    skua_pool *pool = open_lonely_pool();
    with_open_groups(pool, 20, count_a_pass);
    size_t usual = blocks_of_last_pass;
    with_open_groups(pool, 2000, count_a_pass);
    CHECK(blocks_of_last_pass <= usual);
    count_a_pass(pool, 0);
    CHECK(blocks_of_last_pass <= usual);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void *open_many_groups(void *pool)
{
    enum {
        GROUPS = 50000
    };
    skua_group **groups = calloc(GROUPS, sizeof(skua_group *));
    CHECK(groups);
    size_t before = mallinfo2().uordblks;
    for (size_t i = 0; i < GROUPS; i++)
        CHECK(skua_group_create(&groups[i], pool, NULL) == SKUA_OK);
    for (size_t i = 1; i < GROUPS; i++) /* the first keeps the thread in the pool */
        skua_group_destroy(groups[i]);
    nest_groups(pool, 8000);
    POLL_UNTIL(mallinfo2().uordblks <= before + 4 * REAPER_THRESHOLD);
    skua_group_destroy(groups[0]);
    free((void *)groups);
    return NULL;
}

Test(growth, the_memory_of_many_groups_comes_back)
{
    skua_pool *pool = open_lonely_pool();
    on_a_large_stack(open_many_groups, pool);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}
