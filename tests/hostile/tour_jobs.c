#include "tour.h"

#include "support/check.h"
#include "support/poll.h"

#include <stdio.h>

enum {
    PRIORITIES = SKUA_URGENT - SKUA_LOW + 1,
    TIMERS = 20, /* enough for their heap to grow */
    BATCH = 4,
    PERIODIC_RUNS = 3,
    LAST_RUN = 7,
    BRIEF_NS = 20000
};

atomic_bool tour_may_be_refused;

bool tour_granted(skua_status status, const char *call, const char *file, int line)
{
    if (status != SKUA_OK && !(status == SKUA_NO_RESOURCES && tour_may_be_refused))
        fail_at(file, line, "%s: %s", call, skua_strerror(status));
    return status == SKUA_OK;
}

struct record {
    atomic_int runs;
    atomic_int releases;
    skua_future *future; /* NULL if the job was refused */
};

static int note_run(void *record)
{
    ((struct record *)record)->runs++;
    return 0;
}

static void note_release(void *record)
{
    ((struct record *)record)->releases++;
}

static skua_job job_for(struct record *record)
{
    return (skua_job){.fn = note_run, .arg = record, .release = note_release};
}

static bool submit(skua_pool *pool, struct record *record, skua_priority priority)
{
    skua_job job = job_for(record);
    job.priority = priority;
    return GRANTED(skua_submit_with(pool, &job, &record->future));
}

/* P8: an accepted job ends once, and a refused one is not touched. */
static void finish(struct record *record, skua_status expected, int runs)
{
    if (record->future)
        CHECK(skua_future_get(record->future, SKUA_FOREVER, NULL) == expected);
    CHECK(record->runs == (record->future ? runs : 0));
    CHECK(record->releases == (record->future != NULL));
    skua_future_release(record->future);
}

static void run_plain_job(skua_pool *pool)
{
    struct record record = {0};
    if (GRANTED(skua_execute(pool, note_run, &record)))
        POLL_UNTIL(record.runs == 1);
}

static void run_each_priority(skua_pool *pool)
{
    struct record records[PRIORITIES] = {0};
    for (int i = 0; i < PRIORITIES; i++)
        submit(pool, &records[i], (skua_priority)(SKUA_LOW + i));
    for (int i = 0; i < PRIORITIES; i++)
        finish(&records[i], SKUA_OK, 1);
}

static void note_done(skua_future *future, void *record)
{
    (void)future;
    note_run(record);
}

static void follow_up(skua_pool *pool)
{
    struct record first = {0};
    struct record second = {0};
    struct record callback = {0};
    if (submit(pool, &first, SKUA_NORMAL)) {
        skua_job job = job_for(&second);
        job.priority = SKUA_HIGH;
        GRANTED(skua_future_then(first.future, pool, &job, &second.future));
        if (GRANTED(skua_future_on_done(first.future, note_done, &callback)))
            POLL_UNTIL(callback.runs == 1);
    }
    finish(&first, SKUA_OK, 1);
    finish(&second, SKUA_OK, 1);
}

static int borrow_result(void *record)
{
    CHECK(skua_future_result(skua_job_leader()));
    skua_job_set_result(record, note_release);
    return note_run(record);
}

static int get_future(void *future)
{
    skua_status status = skua_future_get(future, SKUA_FOREVER, NULL);
    CHECK(status == SKUA_OK || (status == SKUA_DROPPED && tour_may_be_refused)); /* no thread */
    return 0;
}

/* A refusal leaves NULL, which a when-all passes over. */
static void compose(skua_pool *pool)
{
    skua_promise *promise;
    skua_future *event;
    if (!GRANTED(skua_promise_create(pool, &promise, &event)))
        return;
    struct record result = {0};
    struct record next = {0};
    struct record other = {0};
    skua_future *any;
    if (GRANTED(skua_when_any(&event, 1, &any)))
        GRANTED(skua_future_always(any, pool, &(skua_job){.fn = borrow_result, .arg = &next},
                                   &next.future));
    submit(pool, &other, SKUA_NORMAL);
    skua_future *inputs[] = {any, next.future, other.future};
    skua_future *all;
    skua_future *getter = NULL;
    if (GRANTED(skua_when_all(inputs, 3, &all)))
        GRANTED(skua_submit(pool, get_future, all, &getter));
    CHECK(skua_promise_settle(promise, 0, &result, note_release));
    skua_promise_release(promise);

    skua_future *made[] = {event, any, next.future, all, getter};
    CHECK(skua_wait_all(made, 5, SKUA_FOREVER) == SKUA_OK);
    CHECK(next.runs == (skua_future_state(next.future) == SKUA_JOB_DONE));
    CHECK(next.runs == 1 || tour_may_be_refused);
    for (size_t i = 0; i < 5; i++)
        skua_future_release(made[i]);
    finish(&other, SKUA_OK, 1);
    POLL_UNTIL(result.releases == 1 && next.releases == next.runs);
}

static int fail_at_last_run(void *record)
{
    return ++((struct record *)record)->runs == PERIODIC_RUNS ? LAST_RUN : 0;
}

static void set_timers(skua_pool *pool)
{
    struct record periodic = {0};
    skua_job job = job_for(&periodic);
    job.fn = fail_at_last_run;
    job.priority = SKUA_LOW;
    GRANTED(skua_schedule(pool, &job, &(skua_timer){.period_ns = BRIEF_NS}, &periodic.future));

    struct record records[TIMERS] = {0};
    for (size_t i = 0; i < TIMERS; i++) {
        job = job_for(&records[i]);
        skua_timer timer = {.delay_ns = i == 0 ? BRIEF_NS : SKUA_FOREVER};
        GRANTED(skua_schedule(pool, &job, &timer, &records[i].future));
    }
    finish(&records[0], SKUA_OK, 1);
    for (size_t i = 1; i < TIMERS; i++) {
        CHECK(skua_future_cancel(records[i].future) == (records[i].future != NULL));
        finish(&records[i], SKUA_CANCELLED, 0);
    }
    finish(&periodic, SKUA_FAILED, PERIODIC_RUNS);
}

static void invoke(skua_pool *pool, bool all)
{
    struct record records[BATCH] = {0};
    skua_job jobs[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        jobs[i] = job_for(&records[i]);
    bool granted = all ? GRANTED(skua_invoke_all(pool, jobs, BATCH, SKUA_FOREVER, NULL))
                       : GRANTED(skua_invoke_any(pool, jobs, BATCH, SKUA_FOREVER, NULL, NULL));
    int runs = 0;
    for (size_t i = 0; i < BATCH; i++) {
        CHECK(records[i].runs <= 1 && records[i].releases == 1);
        runs += records[i].runs;
    }
    CHECK(!granted || runs >= (all ? BATCH : 1));
}

static void collect_completions(skua_pool *pool)
{
    skua_completions *queue;
    if (!GRANTED(skua_completions_create(&queue)))
        return;
    int descriptor;
    CHECK(GRANTED(skua_completions_fd(queue, &descriptor)) == (descriptor >= 0));

    struct record records[BATCH] = {0};
    size_t added = 0;
    for (size_t i = 0; i < BATCH; i++)
        added += submit(pool, &records[i], SKUA_NORMAL) &&
                 GRANTED(skua_completions_add(queue, records[i].future, &records[i]));
    for (void *tag; added > 0; added--) {
        CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, &tag) == SKUA_OK);
        CHECK(((struct record *)tag)->runs == 1);
    }
    CHECK(skua_completions_count(queue) == 0);
    skua_completions_destroy(queue);
    for (size_t i = 0; i < BATCH; i++)
        finish(&records[i], SKUA_OK, 1);
}

static int run_in_a_blocking_region(void *record)
{
    return skua_blocking(note_run, record);
}

static void block(skua_pool *pool)
{
    struct record record = {0};
    skua_job job = job_for(&record);
    job.fn = run_in_a_blocking_region;
    GRANTED(skua_submit_with(pool, &job, &record.future));
    finish(&record, SKUA_OK, 1);
}

static void report(skua_pool *pool)
{
    FILE *sink = fopen("/dev/null", "we");
    CHECK(sink);
    GRANTED(skua_write_table(pool, sink));
    GRANTED(skua_write_prometheus(&pool, 1, sink));
    CHECK(fclose(sink) == 0);
}

void tour_jobs(skua_pool *pool)
{
    run_plain_job(pool);
    run_each_priority(pool);
    follow_up(pool);
    compose(pool);
    set_timers(pool);
    invoke(pool, true);
    invoke(pool, false);
    collect_completions(pool);
    block(pool);
}

/* Timers come first here, so that they meet a pool that has no worker yet. */
void tour_new_pool(void)
{
    skua_config config = skua_config_fixed(2);
    config.spare_threads = 1;
    config.timing = true;
    skua_pool *pool;
    if (!GRANTED(skua_pool_create(&pool, &config)))
        return;
    set_timers(pool);
    tour_jobs(pool);
    CHECK(skua_pool_resize(pool, 4, 4) == SKUA_OK);
    tour_tasks(pool);
    CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK); /* the reaper has workers to join */
    tour_jobs(pool);
    report(pool);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static int name_twice(void *unused)
{
    skua_trace_name("first");
    skua_trace_name("second, %p", unused);
    return 0;
}

static void name_a_region(void *unused)
{
    skua_blocking(name_twice, unused);
}

void tour_observed_pool(void)
{
    if (!GRANTED(skua_trace_start("/dev/null", 16)))
        return;
    int64_t began = skua_span_begin();
    skua_config config = skua_config_io(4);
    config.self_sizing = true;
    skua_pool *pool;
    if (GRANTED(skua_pool_create(&pool, &config))) {
        tour_jobs(pool);
        CHECK(skua_trace_flush() == SKUA_OK);
        tour_tasks(pool);
        skua_run(pool, name_a_region, NULL);
        report(pool);
        CHECK(skua_pool_destroy(pool) == SKUA_OK);
    }
    skua_span_end(began, "the tour");
    CHECK(skua_trace_stop() == SKUA_OK);
}
