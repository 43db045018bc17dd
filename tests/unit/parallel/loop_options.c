/* skua_for_with(): its options, its early end, and how it shares a range out. */
#include "../algorithms/algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 64
};

/* --- Any range under any options --- */

struct piece {
    size_t begin;
    size_t end;
};

/* Plain memory, so that ThreadSanitizer checks the hand-over of a participant index. */
struct log {
    atomic_bool in_use;
    struct piece *pieces;
    size_t count;
};

struct record {
    pthread_t caller;
    size_t participants;
    struct rng *nested; /* if set, each participant's first piece runs a loop of its own */
    struct log logs[MOST_THREADS];
};

static void cover_any_range(skua_pool *pool, struct rng *rng);

static int record_piece(size_t begin, size_t end, size_t participant, void *arg)
{
    struct record *record = arg;
    CHECK(participant < record->participants);
    CHECK((participant == 0) == (pthread_equal(pthread_self(), record->caller) != 0));
    struct log *log = &record->logs[participant];
    CHECK(!atomic_exchange_explicit(&log->in_use, true, memory_order_relaxed));
    if (record->nested && log->count == 0 && participant < 4)
        cover_any_range(NULL, &record->nested[participant]);
    if ((log->count & (log->count - 1)) == 0)
        log->pieces = reallocarray(log->pieces, 2 * log->count + 1, sizeof *log->pieces);
    CHECK(log->pieces);
    log->pieces[log->count++] = (struct piece){begin, end};
    atomic_store_explicit(&log->in_use, false, memory_order_relaxed);
    return 0;
}

static int by_begin(const void *a, const void *b)
{
    size_t x = ((const struct piece *)a)->begin;
    size_t y = ((const struct piece *)b)->begin;
    return (x > y) - (x < y);
}

static void check_cover(struct record *record, struct piece whole, size_t grain)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_THREADS; i++)
        count += record->logs[i].count;
    struct piece *all = zeroed(count, sizeof *all);
    struct piece *next = all;
    for (struct log *log = record->logs; log < record->logs + MOST_THREADS; log++) {
        for (size_t i = 0; i < log->count; i++)
            *next++ = log->pieces[i];
        free(log->pieces);
    }
    qsort(all, count, sizeof *all, by_begin);
    size_t reached = whole.begin;
    for (size_t i = 0; i < count; i++) {
        CHECK(all[i].begin == reached && all[i].end > reached);
        CHECK(all[i].end - reached >= grain || count == 1);
        reached = all[i].end;
    }
    CHECK(reached == whole.end);
    free(all);
}

static int carry_on(size_t done, size_t total, void *arg)
{
    CHECK(done <= total && pthread_equal(pthread_self(), ((struct record *)arg)->caller));
    return 0;
}

static void cover_any_range(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, rng_below(rng, 2) ? 12 : 63);
    if (rng_below(rng, 8) == 0)
        count = (rng_below(rng, 2) ? SIZE_MAX - 1 : (size_t)UINT32_MAX + 2) - rng_below(rng, 4);
    size_t begin = any_begin(rng, count);
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    if (rng_below(rng, 2))
        options = (skua_loop_options){0};
    options.grain = any_option(rng, rng_below(rng, 4) ? 8 : 63);
    options.max_participants = any_option(rng, 7);
    options.progress = rng_below(rng, 4) ? NULL : carry_on;

    struct rng nested[] = {rng_split(rng), rng_split(rng), rng_split(rng), rng_split(rng)};
    struct record record = {.caller = pthread_self(),
                            .participants = skua_loop_participants(pool, &options),
                            .nested = rng_below(rng, 6) ? NULL : nested};
    CHECK(record.participants >= 1 && record.participants <= MOST_THREADS);
    CHECK(options.max_participants == 0 || record.participants <= options.max_participants);
    CHECK(skua_for_with(pool, begin, begin + count, record_piece, &record, &options) == 0);
    check_cover(&record, (struct piece){begin, begin + count}, options.grain);
}

Test(loop_options, nested_loops_cover_any_range_once_within_grain_and_cap)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(300, 10000), cover_any_range);
}

static void cover_without_memory(skua_pool *pool, struct rng *rng)
{
    limit_allocations(any_option(rng, 14));
    cover_any_range(pool, rng);
    limit_allocations(SIZE_MAX);
}

Test(loop_options, loops_need_no_memory)
{
    struct rng rng = rng_seeded();
    for (size_t round = test_size(10, 300); round > 0; round--)
        on_every_pool(&rng, 10, cover_without_memory);
    cr_assert_gt(refused_allocations(), 0);
}

struct visitor {
    pthread_t thread;
    skua_pool *pool;
    struct rng rng;
    struct gate *start;
};

static void *visit(void *arg)
{
    struct visitor *visitor = arg;
    gate_wait(visitor->start);
    for (size_t round = test_size(4, 100); round > 0; round--)
        cover_any_range(visitor->pool, &visitor->rng);
    return NULL;
}

static void visit_in_a_crowd(skua_pool *pool, struct rng *rng)
{
    struct gate start = GATE_INIT;
    struct visitor crowd[80];
    const size_t count = sizeof crowd / sizeof *crowd;
    for (size_t i = 0; i < count; i++) {
        crowd[i] = (struct visitor){.pool = pool, .rng = rng_split(rng), .start = &start};
        CHECK(pthread_create(&crowd[i].thread, NULL, visit, &crowd[i]) == 0);
    }
    gate_open(&start);
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_join(crowd[i].thread, NULL) == 0);
}

Test(loop_options, many_outside_threads_run_loops_at_once)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, 1, visit_in_a_crowd);
}

static void set_up_slowly(size_t begin, size_t end, void *covered)
{
    for (int64_t start = monotonic_ns(); monotonic_ns() - start < 20000;)
        continue;
    *(atomic_size_t *)covered += end - begin;
}

/* An item at a time, this would take a day. */
static void cover_with_costly_calls(skua_pool *pool, struct rng *rng)
{
    (void)rng;
    atomic_size_t covered = 0;
    skua_for(pool, 0, UINT32_MAX, set_up_slowly, &covered);
    CHECK(covered == UINT32_MAX);
}

Test(loop_options, a_body_that_is_slow_to_set_up_gets_long_ranges)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, 2, cover_with_costly_calls);
}

/* --- Who runs what --- */

struct meeting {
    struct gate gate;
    size_t parties;
    atomic_size_t callers_first; /* one more than the index */
};

static int meet(size_t begin, size_t end, size_t participant, void *arg)
{
    (void)end;
    struct meeting *meeting = arg;
    if (participant == 0 && meeting->callers_first == 0)
        meeting->callers_first = begin + 1;
    gate_meet(&meeting->gate, meeting->parties);
    return 0;
}

static void meet_in_a_loop(skua_pool *pool, struct rng *rng)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.max_participants = any_option(rng, 6);
    struct meeting meeting = {GATE_INIT, skua_loop_participants(pool, &options), 0};
    options.grain = any_option(rng, 10) + 1;
    size_t count = meeting.parties * options.grain + rng_below(rng, options.grain);
    CHECK(skua_for_with(pool, 7, 7 + count, meet, &meeting, &options) == 0);
    if (meeting.callers_first != 8)
        FAIL("the caller began at %zu, not at 7", meeting.callers_first - 1);
}

Test(loop_options, the_caller_starts_lowest_and_long_items_overlap_up_to_the_cap)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(60, 2000), meet_in_a_loop);
}

static int hold_worker(void *gate)
{
    gate_wait(gate);
    return 0;
}

struct late {
    struct gate job;
    struct gate helped;
};

/* The workers are set free only once the loop is well under way. */
static int await_latecomer(size_t begin, size_t end, size_t participant, void *arg)
{
    struct late *late = arg;
    if (participant != 0) {
        gate_open(&late->helped);
    } else if (begin <= 300 && 300 < end) {
        gate_open(&late->job);
        gate_wait(&late->helped);
    }
    return 0;
}

Test(loop_options, a_latecomer_shares_what_is_left)
{
    for (size_t round = test_size(100, 5000); round > 0; round--) {
        skua_pool *pool = pool_of(2);
        struct late late = {GATE_INIT, GATE_INIT};
        cr_assert_eq(skua_execute(pool, hold_worker, &late.job), SKUA_OK);
        cr_assert_eq(skua_execute(pool, hold_worker, &late.job), SKUA_OK);
        gate_await_arrivals(&late.job, 2);
        cr_assert_eq(skua_for_with(pool, 0, 1000, await_latecomer, &late, NULL), 0);
        cr_assert_eq(gate_arrivals(&late.helped), 1);
        pool_end(pool);
    }
}

/* --- Ending early --- */

struct ending {
    size_t last_item;
    atomic_size_t running;
    atomic_size_t pieces_after;
    atomic_bool ended;
    size_t ender;
};

static int end_at_item(size_t begin, size_t end, size_t participant, void *arg)
{
    struct ending *ending = arg;
    ending->running++;
    if (ending->ended && participant == ending->ender)
        ending->pieces_after++;
    bool ends = begin <= ending->last_item && ending->last_item < end;
    if (ends) {
        ending->ender = participant;
        ending->ended = true;
    }
    ending->running--;
    return ends ? -42 : 0;
}

static void end_anywhere(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 40) + 1;
    struct ending ending = {.last_item = rng_below(rng, 2) ? rng_below(rng, count) : 0};
    CHECK(skua_for_with(pool, 0, count, end_at_item, &ending, NULL) == -42);
    CHECK(ending.running == 0 && ending.pieces_after == 0);
    cover_any_range(pool, rng); /* nothing of the ended loop is left behind */
}

Test(loop_options, a_code_ends_the_loop_and_is_returned)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(200, 5000), end_anywhere);
}

/* --- Progress --- */

struct watch {
    pthread_t caller;
    struct gate helper_busy;
    atomic_size_t finished;
    atomic_size_t reports;
    size_t last_done;
    size_t total;
};

static int end_at_third_report(size_t done, size_t total, void *arg)
{
    struct watch *watch = arg;
    CHECK(pthread_equal(pthread_self(), watch->caller));
    CHECK(total == watch->total && watch->last_done <= done && done <= watch->finished);
    watch->last_done = done;
    return ++watch->reports == 3 ? 9 : 0;
}

static int work_through_items(size_t begin, size_t end, size_t participant, void *arg)
{
    (void)participant;
    for (size_t i = begin; i < end; i++)
        ((struct watch *)arg)->finished++;
    return 0;
}

static void run_until_third_report(skua_pool *pool, size_t total,
                                   int (*body)(size_t, size_t, size_t, void *))
{
    struct watch watch = {.caller = pthread_self(), .helper_busy = GATE_INIT, .total = total};
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.progress = end_at_third_report;
    int64_t start = monotonic_ns();
    CHECK(skua_for_with(pool, 0, total, body, &watch, &options) == 9);
    CHECK(watch.reports == 3 && watch.last_done > 0);
    CHECK(monotonic_ns() - start >= 250000000); /* not much more than ten a second */
}

Test(loop_options, progress_is_reported_on_the_calling_thread_and_can_end_the_loop)
{
    for (size_t workers = 1; workers <= 3; workers += 2) {
        skua_pool *pool = pool_of(workers);
        run_until_third_report(pool, (size_t)1 << 40, work_through_items);
        pool_end(pool);
    }
}

static int outlast_the_caller(size_t begin, size_t end, size_t participant, void *arg)
{
    struct watch *watch = arg;
    gate_meet(&watch->helper_busy, 2);
    if (participant != 0)
        POLL_UNTIL(watch->reports >= 3);
    return work_through_items(begin, end, participant, arg);
}

Test(loop_options, progress_goes_on_while_the_caller_only_waits)
{
    skua_pool *pool = pool_of(2);
    run_until_third_report(pool, 2, outlast_the_caller);
    pool_end(pool);
}

Test(loop_options, fields_that_a_binding_leaves_out_keep_their_defaults)
{
    skua_pool *pool = pool_of(3);
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.max_participants = 2;
    cr_assert_eq(skua_loop_participants(pool, &options), 2);
    options.size_ = offsetof(skua_loop_options, max_participants);
    cr_assert_eq(skua_loop_participants(pool, &options), 3);
    pool_end(pool);
}

static int count_piece(size_t begin, size_t end, size_t participant, void *pieces)
{
    (void)begin, (void)end, (void)participant;
    ++*(atomic_size_t *)pieces;
    return 0;
}

Test(loop_options, an_automatic_grain_is_the_default)
{
    skua_pool *pool = pool_of(2);
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.grain = SKUA_AUTO;
    atomic_size_t pieces = 0;
    cr_assert_eq(skua_for_with(pool, 0, 1000, count_piece, &pieces, &options), 0);
    cr_assert_gt(pieces, 1);
    pool_end(pool);
}
