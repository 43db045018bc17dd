/* pipelines.c: random pipelines, with failures, cancels and deadlines, against the serial result.
 * Their slow calls block, which brings in spares, or queue jobs, which call helpers away.
 *
 * Items and what serial stages record are in plain memory, so that ThreadSanitizer checks the
 * promised orderings.
 */
#include "support/check.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <skua.h>
#include <stdatomic.h>
#include <stdio.h>

#define MOST_STAGES 6
#define MOST_ITEMS 500
#define PIPELINES_PER_POOL 8
#define NONE SIZE_MAX

struct item {
    size_t number;
    size_t stages_passed;
    uint64_t value;
};

struct step {
    struct pipeline *pipeline;
    size_t index;
    skua_stage_mode mode;
    size_t failing; /* the item that each of these happens to */
    size_t cancelling;
    size_t slow_every;

    uint64_t carry; /* of a stage in order: what its earlier items have left */
    size_t calls;   /* of a serial stage */
};

struct pipeline {
    skua_pool *pool;
    struct rng rng;
    skua_stream *stream;
    size_t length;
    size_t stage_count;
    struct step steps[MOST_STAGES];

    uint64_t expected[MOST_ITEMS];
    size_t first_failure; /* or `length` */
    int expected_code;
    bool may_be_cancelled;

    size_t delivered;
    size_t released;
    size_t scratch_uses;
    atomic_size_t calls;
    atomic_size_t through; /* items that have passed the last stage */
};

static size_t statuses_seen[4];

static uint64_t transform(const struct step *step, uint64_t *carry, uint64_t value)
{
    value = (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15) + step->index;
    return step->mode == SKUA_SERIAL_IN_ORDER ? *carry += value : value;
}

static int code_of(const struct step *step, size_t number)
{
    return number == step->failing ? (int)(1 + number * MOST_STAGES + step->index) : 0;
}

static void run_serially(struct pipeline *pipeline)
{
    uint64_t carries[MOST_STAGES] = {0};
    for (size_t number = 0; number < pipeline->length; pipeline->first_failure = ++number) {
        pipeline->expected[number] = number;
        for (size_t i = 0; i < pipeline->stage_count; i++) {
            const struct step *step = &pipeline->steps[i];
            pipeline->expected[number] = transform(step, &carries[i], pipeline->expected[number]);
            pipeline->expected_code = code_of(step, number);
            if (pipeline->expected_code != 0)
                return;
        }
    }
}

static void do_nothing(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
}

static int nap(void *unused)
{
    skua_sleep(1000);
    return unused != NULL;
}

/* So that others overtake the item, and steal the rest of its batch. */
static void dawdle(skua_pool *pool, size_t number)
{
    if (number % 3 == 0) {
        skua_blocking(nap, NULL);
        return;
    }
    if (number % 3 == 1)
        CHECK(skua_execute(pool, nap, NULL) == SKUA_OK);
    nap(NULL);
    skua_for(NULL, 0, 4, do_nothing, NULL);
}

static int run_step(void *arg, void *scratch, void *context)
{
    struct item *item = arg;
    struct step *step = context;
    struct pipeline *pipeline = step->pipeline;
    CHECK(item->stages_passed++ == step->index);
    CHECK(step->mode != SKUA_SERIAL_IN_ORDER ||
          (item->number == step->calls && item->number <= step->failing));
    if (step->mode != SKUA_PARALLEL)
        step->calls++;
    ++*(size_t *)scratch;
    atomic_fetch_add_explicit(&pipeline->calls, 1, memory_order_relaxed);

    if (item->number % step->slow_every == step->slow_every - 1)
        dawdle(pipeline->pool, item->number);
    item->value = transform(step, &step->carry, item->value);
    if (item->number == step->cancelling)
        skua_stream_cancel(pipeline->stream);
    if (item->stages_passed == pipeline->stage_count)
        atomic_fetch_add_explicit(&pipeline->through, 1, memory_order_relaxed);
    return code_of(step, item->number);
}

static int deliver(void *arg, void *context)
{
    const struct item *item = arg;
    struct pipeline *pipeline = context;
    CHECK(item->number == pipeline->delivered++ && item->number < pipeline->first_failure);
    CHECK(item->stages_passed == pipeline->stage_count);
    CHECK(item->value == pipeline->expected[item->number]);
    return 0;
}

static void release(void *arg, void *context)
{
    struct item *item = arg;
    CHECK(item->number == ((struct pipeline *)context)->released++);
    item->stages_passed = NONE;
}

static void count_scratch(void *scratch, void *context)
{
    ((struct pipeline *)context)->scratch_uses += *(size_t *)scratch;
}

static void draw_stages(struct pipeline *pipeline, skua_stage *stages)
{
    struct rng *rng = &pipeline->rng;
    bool has_failures = rng_below(rng, 3) == 0;
    size_t trouble = rng_below(rng, MOST_ITEMS); /* near which they lie, so that they race */
    pipeline->length = rng_below(rng, MOST_ITEMS + 1);
    pipeline->stage_count = 1 + rng_below(rng, MOST_STAGES);
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        struct step *step = &pipeline->steps[i];
        *step = (struct step){.pipeline = pipeline, .index = i};
        step->mode = (skua_stage_mode)(rng_below(rng, 4) % 3);
        step->failing = has_failures && rng_below(rng, 2) ? trouble + rng_below(rng, 20) : NONE;
        step->cancelling = rng_below(rng, 20) == 0 ? trouble + rng_below(rng, 20) : NONE;
        step->slow_every = rng_below(rng, 3) == 0 ? 50 + rng_below(rng, 200) : NONE;
        pipeline->may_be_cancelled |= step->cancelling != NONE;
        stages[i] = (skua_stage){.fn = run_step, .arg = step, .mode = step->mode};
    }
}

static void push_all(struct pipeline *pipeline, const skua_stream_config *config, size_t *pushed)
{
    bool others_can_finish = config->max_participants != 1 && config->timeout_ns == SKUA_FOREVER &&
                             !pipeline->may_be_cancelled &&
                             skua_loop_participants(pipeline->pool, NULL) > 1;
    while (*pushed < pipeline->length) {
        struct item item = {.number = *pushed, .value = *pushed};
        if (skua_stream_push(pipeline->stream, &item) != SKUA_OK)
            return;
        CHECK(++*pushed - pipeline->released <= config->window);
        if (rng_below(&pipeline->rng, 150) > 0 || !others_can_finish ||
            *pushed > pipeline->first_failure)
            continue;
        while (atomic_load_explicit(&pipeline->through, memory_order_relaxed) < *pushed)
            skua_sleep(1000); /* as in a read, which a lost wake-up would make endless */
    }
}

static void check_status(const struct pipeline *pipeline, skua_status status, int code)
{
    CHECK(code == (status == SKUA_FAILED ? pipeline->expected_code : 0));
    if (status == SKUA_OK || status == SKUA_FAILED) {
        CHECK(pipeline->delivered == pipeline->first_failure);
        CHECK((status == SKUA_FAILED) == (pipeline->expected_code != 0));
    } else {
        CHECK(status == SKUA_TIMEOUT || (status == SKUA_CANCELLED && pipeline->may_be_cancelled));
    }
    statuses_seen[status == SKUA_OK          ? 0
                  : status == SKUA_FAILED    ? 1
                  : status == SKUA_CANCELLED ? 2
                                             : 3]++;
}

static int run_pipeline(void *arg)
{
    struct pipeline *pipeline = arg;
    struct rng *rng = &pipeline->rng;
    skua_stage stages[MOST_STAGES];
    draw_stages(pipeline, stages);
    run_serially(pipeline);

    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.stages = stages;
    config.stage_count = pipeline->stage_count;
    config.deliver = deliver;
    config.release = release;
    config.arg = pipeline;
    config.item_size = sizeof(struct item);
    config.window = (size_t)1 << rng_below(rng, 10) | rng_below(rng, 2);
    config.max_participants = rng_below(rng, 2) ? 0 : rng_below(rng, 4);
    config.scratch_size = sizeof(size_t);
    config.release_scratch = count_scratch;
    config.timeout_ns = rng_below(rng, 10) ? SKUA_FOREVER : (int64_t)rng_below(rng, 200000);
    CHECK(skua_stream_create(&pipeline->stream, pipeline->pool, &config) == SKUA_OK);

    size_t pushed = 0;
    push_all(pipeline, &config, &pushed);
    int code;
    skua_status status = skua_stream_flush(pipeline->stream, &code);
    CHECK(pipeline->released == pushed &&
          (status != SKUA_TIMEOUT || config.timeout_ns != SKUA_FOREVER));
    check_status(pipeline, status, code);
    skua_stream_destroy(pipeline->stream);
    CHECK(pipeline->released == pushed && pipeline->scratch_uses == pipeline->calls);
    return 0;
}

static void play_round(struct rng *rng)
{
    skua_config config = skua_config_fixed(1 + rng_below(rng, 6));
    config.spare_threads = rng_below(rng, 3);
    config.spin_ns = rng_below(rng, 2) ? 0 : 20000;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    for (size_t i = 0; i < PIPELINES_PER_POOL; i++) {
        struct pipeline pipeline = {.pool = pool, .rng = rng_split(rng)};
        skua_future *job;
        if (rng_below(rng, 4) > 0) {
            run_pipeline(&pipeline);
            continue;
        }
        CHECK(skua_submit(pool, run_pipeline, &pipeline, &job) == SKUA_OK);
        CHECK(skua_future_get(job, SKUA_FOREVER, NULL) == SKUA_OK);
        skua_future_release(job);
    }
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

int main(void)
{
    struct rng rng = rng_seeded();
    for (size_t round = 0; round < test_size(50, 5000); round++) {
        watchdog_arm("a round", 60);
        play_round(&rng);
    }
    for (size_t i = 0; i < 4; i++)
        CHECK(statuses_seen[i] > 0);
    printf("%zu finished, %zu failed, %zu cancelled, %zu timed out\n", statuses_seen[0],
           statuses_seen[1], statuses_seen[2], statuses_seen[3]);
    return 0;
}
