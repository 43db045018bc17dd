/* Who runs which part of a loop, and what becomes of a loop that meets a surprise. */
#include "parallel/grain.h"
#include "sched/teams/shares.h"
#include "sync/reaper.h"
#include "unit/sched/rig.h"
#include "unit/sched/shims.h"

#include <criterion/criterion.h>

enum {
    THREADS = 4,
    ITEMS = 4096,
    PART = ITEMS / THREADS
};

static struct gate gate = GATE_INIT;

/* --- Home shares --- */

static pthread_t runners[THREADS];

/* No thread can steal before all have come for their homes. */
static void meet_at_homes(size_t begin, struct gate *meeting)
{
    if (begin % PART != 0)
        return;
    pthread_t *runner = &runners[begin / PART];
    CHECK(!*runner || pthread_equal(*runner, pthread_self()));
    *runner = pthread_self();
    gate_meet(meeting, THREADS);
}

static void plain_body(size_t begin, size_t end, void *meeting)
{
    (void)end;
    meet_at_homes(begin, meeting);
}

static int indexed_body(size_t begin, size_t end, size_t participant, void *meeting)
{
    (void)end;
    CHECK(begin % PART != 0 || participant == begin / PART);
    meet_at_homes(begin, meeting);
    return 0;
}

static int tile_body(skua_tile tile, size_t participant, void *meeting)
{
    return indexed_body(tile.row_begin, tile.row_end, participant, meeting);
}

static void fold_at_home(size_t begin, size_t end, void *value, void *meetings)
{
    (void)value;
    plain_body(begin, end, meetings);
}

static void write_at_home(size_t begin, size_t end, void *prefix, void *meetings)
{
    fold_at_home(begin, end, prefix, (struct gate *)meetings + 1);
}

static void add_counts(void *count, const void *next, void *unused)
{
    (void)unused;
    *(size_t *)count += *(const size_t *)next;
}

static const size_t zero;

Test(homes, each_thread_gets_the_same_part_of_every_kind_of_loop)
{
    skua_pool *pool = open_pool(THREADS);
    cr_assert_eq(skua_pool_prestart(pool, THREADS - 1), THREADS - 1);
    /* A worker that started while the caller slept could adopt a home. */
    supply_limit(&thread_supply, 0);
    skua_for(pool, 0, ITEMS, plain_body, &(struct gate)GATE_INIT);
    skua_for_with(pool, 0, ITEMS, indexed_body, &(struct gate)GATE_INIT, NULL);
    skua_for_tiles(pool, (skua_tile){0, ITEMS, 0, 8}, 16, 8, tile_body, &(struct gate)GATE_INIT,
                   NULL);
    skua_reducer reducer = {sizeof zero, &zero, fold_at_home, add_counts};
    size_t result;
    cr_assert_eq(skua_scan(pool, 0, ITEMS, &reducer, write_at_home,
                           (struct gate[]){GATE_INIT, GATE_INIT}, &result, NULL),
                 SKUA_OK);
    cr_assert(pthread_equal(runners[0], pthread_self()));
    close_pool(pool);
}

Test(homes, those_of_busy_workers_are_taken_by_the_others)
{
    skua_pool *pool = open_pool(THREADS);
    occupy(pool, 2, &gate);
    check_loop(pool, ITEMS);
    gate_open(&gate);
    close_pool(pool);
}

/* A searcher may pair the word of the last loop with the array of the next. */
Test(homes, shares_that_are_renewed_are_no_fewer)
{
    static struct team team;
    static struct reaper reaper;
    reaper_init(&reaper, NULL);
    cr_assert(shares_provide(&team, THREADS, &reaper));
    team.last_use += TEAM_USE << 31;
    cr_assert(shares_provide(&team, 1, &reaper));
    struct share_array *array = shares_view(NULL, &team, 0).array;
    cr_assert_eq(array->first_use, team.last_use);
    cr_assert_geq(array->capacity, THREADS);
    free(array);
    reaper_destroy(&reaper);
}

/* --- Wrong guesses --- */

static void teach(void (*body)(size_t, size_t, void *), int64_t work_ns)
{
    struct estimate unknown = grain_estimate((uintptr_t)body, ITEMS);
    grain_correct(&unknown, work_ns, false);
}

static void slow_at_first(size_t begin, size_t end, void *meeting)
{
    if (begin == 0) {
        CHECK(end <= ITEMS / 32);
        compute_for(MS);
    } else if (gate_arrivals(meeting) < THREADS) {
        gate_meet(meeting, THREADS);
    }
}

Test(homes, a_loop_that_was_tiny_is_shared_as_soon_as_a_slow_piece_returns)
{
    skua_pool *pool = open_pool(THREADS);
    teach(slow_at_first, 100);
    skua_for(pool, 0, ITEMS, slow_at_first, &gate);
    cr_assert_geq(gate_arrivals(&gate), THREADS);
    close_pool(pool);
}

static void meet_at_once(size_t begin, size_t end, void *meeting)
{
    (void)begin;
    (void)end;
    if (gate_arrivals(meeting) < THREADS)
        gate_meet(meeting, THREADS);
}

Test(homes, a_loop_that_was_short_gets_every_thread_while_its_first_pieces_run)
{
    skua_pool *pool = open_pool(THREADS);
    teach(meet_at_once, WORTH_SHARING_NS + 500);
    skua_for(pool, 0, ITEMS, meet_at_once, &gate);
    cr_assert_geq(gate_arrivals(&gate), THREADS);
    close_pool(pool);
}

/* The last two items take long, or wait for each other. */
static void clump_at_the_end(size_t begin, size_t end, void *meeting)
{
    if (end < ITEMS - 1)
        return;
    if (!meeting) {
        compute_for(40 * MS); /* over a piece for each item, however slow the rough clock is */
        return;
    }
    CHECK(end - begin == 1);
    gate_meet(meeting, 2);
}

Test(homes, a_clump_is_missed_only_once)
{
    skua_pool *pool = open_pool(2);
    teach(clump_at_the_end, 100);
    skua_for(pool, 0, ITEMS, clump_at_the_end, NULL);
    skua_for(pool, 0, ITEMS, clump_at_the_end, &gate);
    cr_assert_eq(gate_arrivals(&gate), 2);
    close_pool(pool);
}

/* --- A loop is a scope --- */

static void await_stop(void *unused)
{
    (void)unused;
    POLL_UNTIL(skua_stop_requested());
}

static int end_or_await_stop(size_t begin, size_t end, size_t participant, void *ender)
{
    (void)begin;
    (void)end;
    CHECK(!skua_stop_requested());
    gate_meet(&gate, THREADS);
    if (participant == *(size_t *)ender)
        return 7;
    skua_run(NULL, await_stop, NULL);
    return 0;
}

static void end_as(size_t ender)
{
    skua_pool *pool = open_pool(THREADS);
    cr_assert_eq(skua_for_with(pool, 0, THREADS, end_or_await_stop, &ender, NULL), 7);
    cr_assert_not(skua_stop_requested());
    close_pool(pool);
}

Test(homes, the_callers_early_end_asks_the_helpers_to_stop)
{
    end_as(0);
}

Test(homes, a_helpers_early_end_asks_the_caller_to_stop)
{
    end_as(THREADS - 1);
}

enum {
    BLOCKERS = 12
};

static int meet_blockers(void *unused)
{
    (void)unused;
    gate_meet(&gate, BLOCKERS);
    return 0;
}

static void block(size_t begin, size_t end, void *unused)
{
    for (; begin < end; begin++)
        skua_blocking(meet_blockers, unused);
}

static skua_pool *open_elastic_pool(size_t threads)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = threads;
    return open_pool_with(config);
}

Test(homes, spares_stand_in_for_bodies_that_block)
{
    skua_pool *pool = open_elastic_pool(1);
    skua_for(pool, 0, BLOCKERS, block, NULL);
    close_pool(pool);
}

static int block_with_index(size_t begin, size_t end, size_t participant, void *unused)
{
    CHECK(participant < BLOCKERS);
    block(begin, end, unused);
    return 0;
}

Test(homes, spares_stand_in_up_to_the_most_participants_that_are_allowed)
{
    skua_pool *pool = open_elastic_pool(2);
    skua_for_with(pool, 0, BLOCKERS, block_with_index, NULL,
                  &(skua_loop_options){.max_participants = BLOCKERS});
    close_pool(pool);
}

static int nap(void *unused)
{
    (void)unused;
    return (int)skua_sleep(MS);
}

static int nap_below(size_t begin, size_t end, size_t participant, void *limit)
{
    CHECK(participant < *(size_t *)limit);
    for (; begin < end; begin++)
        skua_blocking(nap, NULL);
    return 0;
}

Test(homes, spares_never_outgrow_scratch_space)
{
    skua_pool *pool = open_pool(2);
    size_t limit = 2;
    skua_for_with(pool, 0, 32, nap_below, &limit, NULL);
    skua_loop_options generous = {.max_participants = BLOCKERS};
    limit = skua_loop_participants(pool, &generous);
    skua_for_with(pool, 0, 32, nap_below, &limit, &generous);
    close_pool(pool);
}

static atomic_uint jobs_run;
static atomic_bool loop_has_ended;

static int keep_busy(void *pool)
{
    compute_for(2 * LONGEST_GAP); /* so that a search is due after each */
    jobs_run++;
    if (!loop_has_ended)
        give_job(pool, keep_busy, pool);
    return 0;
}

static void outlast_jobs(size_t begin, size_t end, void *caller)
{
    (void)end;
    CHECK(pthread_equal(*(pthread_t *)caller, pthread_self()));
    unsigned enough = jobs_run + 20;
    POLL_UNTIL(begin > 0 || jobs_run >= enough);
}

Test(homes, the_shares_of_stand_ins_stay_free_while_nothing_blocks)
{
    skua_pool *pool = open_pool(1);
    give_job(pool, keep_busy, pool);
    skua_for(pool, 0, ITEMS, outlast_jobs, &(pthread_t){pthread_self()});
    loop_has_ended = true;
    cr_assert_eq(skua_await_idle(pool, SKUA_FOREVER), SKUA_OK);
    close_pool(pool);
}

/* --- A job calls one helper away --- */

/* The job arrives while each thread is in its first piece. It meets the others in their second,
 * which none of them has had to join the loop again for. */
static struct gate afterwards = GATE_INIT;

static int count_joins(void *pool)
{
    POLL_UNTIL(gate_arrivals(&afterwards) == THREADS - 1);
    CHECK(skua_pool_stats(pool).joins == THREADS - 1);
    gate_meet(&afterwards, THREADS);
    return 0;
}

static int meet_twice(size_t begin, size_t end, size_t participant, void *pool)
{
    (void)end;
    static struct gate before = GATE_INIT;
    if (begin % PART == 0) {
        gate_meet(&before, THREADS);
        if (participant == 0)
            give_job(pool, count_joins, pool);
        gate_meet(&gate, THREADS);
    } else if (gate_arrivals(&afterwards) < THREADS) {
        gate_meet(&afterwards, THREADS);
    }
    return 0;
}

Test(homes, a_job_calls_away_one_helper_and_not_all)
{
    skua_pool *pool = open_pool(THREADS);
    cr_assert_eq(skua_pool_prestart(pool, THREADS - 1), THREADS - 1);
    supply_limit(&thread_supply, 0);
    skua_for_with(pool, 0, ITEMS, meet_twice, pool, NULL);
    close_pool(pool);
}
