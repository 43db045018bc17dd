/* stream_stages.c: pipelines. A window of under eight items for each thread keeps every batch to
 * one item, so that the calls of these tests may wait for each other. */
#include "os/memory.h"
#include "parallel/stream_inlet.h"
#include "parallel/stream_range.h"
#include "squares.h"
#include "sync/tuning.h"

#include <criterion/criterion.h>

#define MOST_STEPS 4
#define MOST_ITEMS 2000

/* A stage, which checks its mode and counts itself in the item. */
struct step {
    skua_stage_mode mode;
    int (*action)(size_t number); /* may be NULL */

    atomic_size_t inside;
    atomic_size_t calls;
    size_t order[MOST_ITEMS]; /* of a serial one */
};

static struct step steps[MOST_STEPS];
static size_t step_count;

static int run_step(void *arg, void *scratch, void *context)
{
    struct step *step = context;
    struct item *item = arg;
    CHECK(++*(size_t *)scratch == 1 && item->square++ == (size_t)(step - steps));
    if (step->mode != SKUA_PARALLEL) {
        CHECK(++step->inside == 1);
        CHECK(step->mode == SKUA_SERIAL_ANY_ORDER || item->number == step->calls);
        step->order[step->calls] = item->number;
    }
    int result = step->action ? step->action(item->number) : 0;
    step->calls++;
    step->inside = 0;
    --*(size_t *)scratch;
    return result;
}

static int check_delivery(void *arg, void *context)
{
    const struct item *item = arg;
    CHECK(context == &stream && pthread_equal(creator, pthread_self()));
    CHECK(item->number == delivered++ && item->square == step_count);
    return 0;
}

/* A letter for each stage: Parallel, In order or Any order. */
static void open_pipeline_with(skua_pool *pool, const char *modes, skua_stream_config config)
{
    skua_stage stages[MOST_STEPS];
    for (step_count = 0; modes[step_count]; step_count++) {
        struct step *step = &steps[step_count];
        step->mode = modes[step_count] == 'P'   ? SKUA_PARALLEL
                     : modes[step_count] == 'I' ? SKUA_SERIAL_IN_ORDER
                                                : SKUA_SERIAL_ANY_ORDER;
        step->calls = 0;
        stages[step_count] = (skua_stage){.fn = run_step, .arg = step, .mode = step->mode};
    }
    config.map = NULL;
    config.deliver = config.deliver ? check_delivery : NULL;
    config.stages = stages;
    config.stage_count = step_count;
    config.scratch_size = sizeof(size_t);
    open_stream(pool, config);
}

static void open_pipeline(skua_pool *pool, const char *modes, size_t window)
{
    open_pipeline_with(pool, modes, squares(window));
}

static void close_pipeline(skua_status status)
{
    CHECK(skua_stream_flush(stream, &code) == status && released == pushed);
    for (size_t i = 0; i < step_count && status == SKUA_OK; i++)
        CHECK(steps[i].calls == pushed);
    skua_stream_destroy(stream);
    CHECK(released == pushed);
}

static const char *three_modes(size_t number)
{
    static char modes[4];
    for (size_t i = 0; i < 3; i++, number /= 3)
        modes[i] = "PIA"[number % 3];
    return modes;
}

Test(stream_stages, of_any_modes_see_each_item_once_and_in_turn)
{
    const size_t windows[] = {1, 5, 200};
    for (size_t threads = 1; threads <= 4; threads += 3) {
        skua_pool *pool = open_pool(threads);
        for (size_t i = 0; i < 27 * LENGTH(windows); i++) {
            open_pipeline(pool, three_modes(i), windows[i / 27]);
            CHECK(push(300) == SKUA_OK && skua_stream_flush(stream, NULL) == SKUA_OK);
            CHECK(push(100) == SKUA_OK);
            close_pipeline(SKUA_OK);
            CHECK(delivered == 400);
        }
        close_pool(pool);
    }
}

Test(stream_stages, finish_on_the_creator_alone)
{
    skua_pool *pool = open_pool(4);
    supply_limit(&thread_supply, 0);
    open_pipeline(pool, "PAPI", SKUA_AUTO);
    CHECK(push(MOST_ITEMS) == SKUA_OK);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

static int expect_earlier_ones_delivered(size_t number)
{
    CHECK(delivered == number);
    return 0;
}

Test(stream_stages, on_one_thread_finish_a_batch_before_they_begin_the_next)
{
    skua_pool *pool = open_pool(1);
    steps[0].action = expect_earlier_ones_delivered;
    for (size_t i = 0; i < 27; i++) {
        open_pipeline(pool, three_modes(i), 7);
        CHECK(push(20) == SKUA_OK);
        close_pipeline(SKUA_OK);
    }
    close_pool(pool);
}

static int outlast_a_batch(size_t number)
{
    int64_t end = monotonic_ns() + 2 * STREAM_BATCH_NS;
    POLL_UNTIL(monotonic_ns() > end);
    return expect_earlier_ones_delivered(number);
}

Test(stream_stages, that_are_slow_take_one_item_at_a_time_from_the_batches_of_a_quick_one)
{
    skua_pool *pool = open_pool(1);
    steps[1].action = outlast_a_batch;
    open_pipeline(pool, "PPP", 256);
    CHECK(push(40) == SKUA_OK);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

#define FIRST_SLOW 100

static int turn_slow(size_t number)
{
    if (number == FIRST_SLOW) {
        int64_t overdue = monotonic_ns() + 2 * STREAM_BATCH_NS;
        POLL_UNTIL(coarse_clock_now() > overdue);
    }
    CHECK(number < FIRST_SLOW + STREAM_ITEMS_PER_TIME_CHECK || delivered > FIRST_SLOW);
    return 0;
}

Test(stream_stages, pass_on_the_start_of_a_batch_that_turns_slow_before_they_run_its_rest)
{
    skua_pool *pool = open_pool(1);
    steps[0].action = turn_slow;
    for (size_t i = 0; i < 27; i += 3) {
        open_pipeline(pool, three_modes(i), 256);
        CHECK(push(2 * FIRST_SLOW) == SKUA_OK);
        close_pipeline(SKUA_OK);
    }
    close_pool(pool);
}

/* --- Overlap --- */

#define MEET_AT(item)                        \
    static int meet_at_##item(size_t number) \
    {                                        \
        if (number == (item))                \
            gate_meet(&gate, parties);       \
        return 0;                            \
    }
static size_t parties;
MEET_AT(0)
MEET_AT(1)
MEET_AT(2)

Test(stream_stages, that_are_serial_overlap_with_each_other_and_the_creator)
{
    skua_pool *pool = open_pool(4);
    parties = 4;
    steps[0].action = meet_at_2;
    steps[1].action = meet_at_1;
    steps[2].action = meet_at_0;
    open_pipeline(pool, "IAI", 4);
    CHECK(push(3) == SKUA_OK);
    gate_meet(&gate, parties);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

static int meet_always(size_t number)
{
    gate_meet(&gate, parties);
    return number >= parties;
}

Test(stream_stages, that_are_parallel_use_every_thread_after_a_serial_one)
{
    skua_pool *pool = open_pool(4);
    parties = 4;
    steps[2].action = meet_always;
    open_pipeline(pool, "PAPI", 4);
    CHECK(push(parties) == SKUA_OK);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

Test(stream_stages, go_on_with_one_worker_while_the_creator_is_away)
{
    skua_pool *pool = open_pool(2);
    for (size_t i = 0; i < 27; i++) {
        open_pipeline(pool, three_modes(i), 256);
        for (size_t burst = 1; burst < 100; burst *= 4) {
            CHECK(push(burst) == SKUA_OK);
            POLL_UNTIL(steps[2].calls == pushed);
        }
        close_pipeline(SKUA_OK);
    }
    close_pool(pool);
}

static int hold_first(size_t number)
{
    if (number == 0)
        gate_wait(&gate);
    return 0;
}

Test(stream_stages, let_items_overtake_a_slow_one_up_to_a_stage_in_order)
{
    skua_pool *pool = open_pool(3);
    steps[0].action = hold_first;
    open_pipeline(pool, "PAPI", 8);
    CHECK(push(8) == SKUA_OK);
    POLL_UNTIL(steps[2].calls == 7);
    CHECK(steps[3].calls == 0);
    gate_open(&gate);
    close_pipeline(SKUA_OK);
    CHECK(steps[1].order[7] == 0 && steps[3].order[0] == 0);
    close_pool(pool);
}

static int wait_at_gate(void *unused)
{
    gate_wait(&gate);
    return unused != NULL;
}

static int block_first(size_t number)
{
    return number == 0 ? skua_blocking(wait_at_gate, NULL) : 0;
}

Test(stream_stages, have_another_thread_stand_in_for_a_serial_one_that_blocks)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = 2;
    config.spare_threads = 2;
    skua_pool *pool = open_pool_with(config);
    steps[1].action = block_first;
    open_pipeline(pool, "II", 8);
    CHECK(push(1) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(push(7) == SKUA_OK);
    POLL_UNTIL(steps[0].calls == 8);
    CHECK(steps[1].calls == 0);
    gate_open(&gate);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

static int await_first_arrival(void *unused)
{
    gate_await_arrivals(&gate, 1);
    return unused != NULL;
}

static atomic_size_t calls_before_job;

static int note_calls(void *unused)
{
    calls_before_job = steps[0].calls;
    return unused != NULL;
}

Test(stream_stages, that_are_serial_let_their_worker_go_to_a_job)
{
    skua_pool *pool = open_pool(2);
    struct gate busy = GATE_INIT;
    occupy(pool, 1, &busy);
    steps[0].action = hold_first;
    open_pipeline(pool, "I", 4);
    CHECK(push(4) == SKUA_OK);
    CHECK(skua_blocking(await_first_arrival, NULL) == 0); /* so that the other worker may run */
    give_job(pool, note_calls, NULL);
    gate_open(&gate);
    POLL_UNTIL(calls_before_job > 0);
    CHECK(calls_before_job == 1);
    gate_open(&busy);
    close_pipeline(SKUA_OK);
    close_pool(pool);
}

/* --- Ends --- */

static int fail_late(size_t number)
{
    return number == failing[0] ? 1 : 0;
}

static int fail_early(size_t number)
{
    return number == failing[1] ? 2 : 0;
}

Test(stream_stages, end_at_the_first_failure_in_input_order_though_it_comes_last)
{
    skua_pool *pool = open_pool(3);
    failing[0] = 1;
    failing[1] = 3;
    steps[0].action = fail_early;
    steps[1].action = hold_first;
    steps[2].action = fail_late;
    open_pipeline(pool, "IIAI", 8);
    CHECK(push(6) == SKUA_OK);
    POLL_UNTIL(steps[0].calls == 4);
    gate_open(&gate);
    close_pipeline(SKUA_FAILED);
    CHECK(code == 1 && delivered == 1 && steps[0].calls == 4 && steps[3].calls == 1);
    close_pool(pool);
}

Test(stream_stages, pass_every_item_before_a_failure_in_any_of_them)
{
    skua_pool *pool = open_pool(3);
    for (size_t i = 0; i < 27 * 3; i++) {
        size_t failing_step = i / 27;
        failing[0] = 2 * i;
        steps[failing_step].action = fail_late;
        open_pipeline(pool, three_modes(i), 120);
        CHECK(push(NONE) == SKUA_FAILED);
        close_pipeline(SKUA_FAILED);
        CHECK(code == 1 && delivered == failing[0]);
        for (size_t later = failing_step; later < step_count; later++)
            if (steps[later].mode == SKUA_SERIAL_IN_ORDER)
                CHECK(steps[later].calls == failing[0] + (later == failing_step));
        steps[failing_step].action = NULL;
    }
    close_pool(pool);
}

static int sleep_until_stopped(size_t number)
{
    gate_arrive(&gate);
    CHECK(number == 0 && skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
    return 0;
}

Test(stream_stages, do_not_get_an_item_whose_last_call_was_told_to_stop)
{
    skua_pool *pool = open_pool(3);
    steps[1].action = sleep_until_stopped;
    open_pipeline(pool, "PIP", 8);
    CHECK(push(8) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    skua_stream_cancel(stream);
    close_pipeline(SKUA_CANCELLED);
    CHECK(steps[1].calls == 1 && steps[2].calls == 0 && delivered == 0);
    close_pool(pool);
}

/* --- Configs --- */

Test(stream_stages, need_no_delivery)
{
    skua_stream_config config = squares(16);
    config.deliver = NULL;
    open_pipeline_with(NULL, "PI", config);
    CHECK(push(100) == SKUA_OK);
    close_pipeline(SKUA_OK);
    CHECK(delivered == 0);
}

Test(stream_stages, get_the_configs_arg_and_may_be_many)
{
    skua_stage stages[256];
    for (size_t i = 0; i < LENGTH(stages); i++)
        stages[i] = (skua_stage){.fn = square, .mode = (skua_stage_mode)(i % 3)};
    skua_stream_config config = squares(16);
    config.map = NULL;
    config.stages = stages;
    config.stage_count = LENGTH(stages);
    open_stream(NULL, config);
    CHECK(push(50) == SKUA_OK);
    skua_stream_destroy(stream);
    CHECK(delivered == 50 && mapped == 50 * LENGTH(stages));
}

Test(stream_stages, fail_cleanly_at_each_allocation_and_make_none_for_an_item)
{
    const skua_stage stages[] = {{.fn = square},
                                 {.fn = square, .mode = SKUA_SERIAL_ANY_ORDER},
                                 {.fn = square, .mode = SKUA_SERIAL_IN_ORDER}};
    skua_stream_config config = squares(8);
    config.map = NULL;
    config.stages = stages;
    config.stage_count = LENGTH(stages);
    creator = pthread_self();
    skua_status status = SKUA_NO_RESOURCES;
    for (size_t granted = 0; status != SKUA_OK; granted++) {
        skua_pool *pool = open_pool(1);
        supply_limit(&memory_supply, granted);
        status = skua_stream_create(&stream, pool, &config);
        CHECK(status == SKUA_OK ? granted > LENGTH(stages)
                                : status == SKUA_NO_RESOURCES && !stream);
        size_t requests = memory_supply.requests;
        CHECK(!stream || (push(1000) == SKUA_OK && memory_supply.requests == requests));
        skua_stream_destroy(stream);
        supply_restore(&memory_supply);
        close_pool(pool);
    }
    CHECK(delivered == 1000);
}

/* --- The queue between two stages --- */

Test(stream_inlet, keeps_its_order_as_its_tags_and_the_low_half_of_its_numbers_wrap)
{
    uint64_t next = (UINT64_C(1) << 32) - 1000;
    struct inlet inlet = {0};
    CHECK(inlet_init(&inlet, INLET_QUEUE, (struct inlet_shape){3, 1, &next}));
    for (uint64_t position = 0; position < 4 * RANGE_TAGS * INLET_CELL_ITEMS;) {
        uint64_t first = next;
        next += 3;
        inlet_put(&inlet, (struct run){first + 1, first + 3});
        inlet_put(&inlet, (struct run){first, first + 1});
        const struct run expected[] = {
            {first + 1, first + 3}, {first + 2, first + 3}, {first, first + 1}};
        for (size_t i = 0; i < LENGTH(expected); i++) {
            struct run run = inlet_peek(&inlet, position, 1);
            CHECK(run.begin == expected[i].begin && run.end == expected[i].end);
            position = inlet_advance(&inlet, position, run, run.begin + 1);
        }
        struct run none = inlet_peek(&inlet, position, 1);
        CHECK(none.begin == none.end);
    }
    inlet_destroy(&inlet);
}

Test(stream_inlet, gives_out_a_run_that_is_longer_than_a_cell_in_parts_of_any_size)
{
    uint64_t pushed_so_far = 3 * INLET_CELL_ITEMS + 1;
    for (uint64_t most = 1; most <= 2 * INLET_CELL_ITEMS; most++) {
        struct inlet inlet = {0};
        CHECK(inlet_init(&inlet, INLET_QUEUE, (struct inlet_shape){1000, 1, &pushed_so_far}));
        inlet_put(&inlet, (struct run){0, pushed_so_far});
        uint64_t position = 0;
        for (uint64_t taken = 0; taken < pushed_so_far;) {
            struct run run = inlet_peek(&inlet, position, most);
            CHECK(run.begin == taken && taken < run.end && run.end <= pushed_so_far);
            taken += least(most, run.end - run.begin);
            position = inlet_advance(&inlet, position, run, taken);
        }
        CHECK(run_is_empty(inlet_peek(&inlet, position, 1)));
        inlet_destroy(&inlet);
    }
}
