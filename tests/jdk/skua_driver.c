/* skua_driver.c: takes the steps on its input on a Skua pool. JdkDriver.java is its twin.
 *
 * Each step is answered with one line: its verdict, then what is seen once the pool is quiet. A
 * step is a function of its words, which end with NULL, and prints its own verdict.
 */
#include "jdk/job.h"
#include "jdk/observe.h"
#include "support/check.h"
#include "support/watchdog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static skua_pool *pool;

static bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static int64_t number(const char *word)
{
    if (is(word, "forever") || is(word, "all"))
        return SKUA_FOREVER;
    char *end = NULL;
    int64_t value = strtoll(word, &end, 10);
    if (*end != '\0')
        FAIL("not a number: %s", word);
    return value;
}

static size_t capacity(const char *word)
{
    if (is(word, "unbounded"))
        return SKUA_UNBOUNDED;
    return is(word, "hand-off") ? 0 : (size_t)number(word);
}

static skua_policy policy(const char *word)
{
    static const char *const names[] = {
        [SKUA_ABORT] = "abort",     [SKUA_CALLER_RUNS] = "caller-runs",
        [SKUA_DISCARD] = "discard", [SKUA_DISCARD_OLDEST] = "discard-oldest",
        [SKUA_CUSTOM] = "custom",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && is(word, names[i]))
            return (skua_policy)i;
    FAIL("unknown policy: %s", word);
}

static void say(skua_status status)
{
    printf("%s", status_word(status));
}

static void say_whether(bool fact)
{
    printf("%s", fact ? "true" : "false");
}

static skua_status on_reject(skua_pool *refuser, skua_status reason, const skua_job *job,
                             skua_future **future, void *arg)
{
    (void)job, (void)future, (void)arg;
    CHECK(refuser == pool && taking_step);
    printf("handled-");
    return reason;
}

static void step_pool(char **words)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = (size_t)number(words[1]);
    config.max_threads = is(words[2], "default") ? SKUA_AUTO : (size_t)number(words[2]);
    config.queue_capacity = capacity(words[3]);
    config.keep_alive_ns = number(words[4]);
    config.policy = policy(words[5]);
    config.hooks = counting_hooks();
    config.hooks.on_reject = on_reject;
    CHECK(!pool);
    say(skua_pool_create(&pool, &config));
}

static void step_end(char **words)
{
    skua_shutdown_now(pool);
    for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
        if (job->gated)
            job_open(job);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    pool = NULL;
    jobs_clear();
    printf("%s", words[0]);
}

static void step_execute(char **words)
{
    skua_job job = job_create(words[1], words[2]);
    say(skua_execute(pool, job.fn, job.arg));
}

static void step_submit(char **words)
{
    skua_job job = job_create(words[1], words[2]);
    struct job *record = job.arg;
    skua_status status = skua_submit_with(pool, &job, &record->future);
    record->releases_due = status == SKUA_OK;
    say(status);
}

static void step_then(char **words)
{
    skua_job job = job_create(words[2], words[3]);
    struct job *record = job.arg;
    skua_status status = skua_future_then(job_named(words[1])->future, pool, &job, &record->future);
    record->releases_due = status == SKUA_OK;
    say(status);
}

static int never_runs(void *unused)
{
    FAIL("a cancelled job has run, with %p", unused);
}

static void step_churn(char **words)
{
    int64_t accepted = 0;
    skua_future *future;
    while (accepted < number(words[1]) && skua_submit(pool, never_runs, NULL, &future) == SKUA_OK) {
        CHECK(skua_future_cancel(future));
        skua_future_release(future);
        accepted++;
    }
    printf("%" PRId64, accepted);
}

static void step_open(char **words)
{
    job_open(job_named(words[1]));
    say(SKUA_OK);
}

static void take_step(void *words);

static void step_within(char **words)
{
    job_perform(job_named(words[1]), take_step, words + 2);
}

static void step_cancel(char **words)
{
    struct job *job = job_named(words[1]);
    job_expect_stop(job);
    say_whether(skua_future_cancel(job->future));
}

static void step_remove(char **words)
{
    struct job *job = job_named(words[1]);
    say_whether(job->future ? skua_future_remove(job->future) : skua_remove(pool, job_body, job));
}

static void step_forget(char **words)
{
    struct job *job = job_named(words[1]);
    skua_future_release(job->future);
    job->future = NULL;
    say(SKUA_OK);
}

static void step_purge(char **words)
{
    (void)words;
    skua_purge(pool);
    say(SKUA_OK);
}

static void step_get(char **words)
{
    struct job *job = job_named(words[1]);
    int code = 0;
    skua_status status =
        skua_future_get(job->future, words[2] ? number(words[2]) : SKUA_FOREVER, &code);
    CHECK(code == (status == SKUA_FAILED ? job->name : 0));
    say(status);
}

static void step_prestart(char **words)
{
    printf("%zu", skua_pool_prestart(pool, (size_t)number(words[1])));
}

static void step_core(char **words)
{
    say(skua_pool_resize(pool, (size_t)number(words[1]), SKUA_AUTO));
}

static void step_max(char **words)
{
    say(skua_pool_resize(pool, SKUA_AUTO, (size_t)number(words[1])));
}

static void step_resize(char **words)
{
    say(skua_pool_resize(pool, (size_t)number(words[1]), (size_t)number(words[2])));
}

static void step_keep_alive(char **words)
{
    say(skua_pool_set_keep_alive(pool, number(words[1]), words[2] != NULL));
}

static void step_policy(char **words)
{
    say(skua_pool_set_policy(pool, policy(words[1])));
}

static void step_shutdown(char **words)
{
    (void)words;
    skua_shutdown(pool);
    say(SKUA_OK);
}

static void step_shutdown_now(char **words)
{
    (void)words;
    for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
        job_expect_stop(job);
    printf("%zu", skua_shutdown_now(pool));
}

static void receive(const skua_job *job, void *count)
{
    struct job *record = job->arg;
    record->releases_due = 0;
    ++*(size_t *)count;
    printf("%c", record->name);
}

static void step_drain(char **words)
{
    (void)words;
    size_t received = 0;
    printf("[");
    size_t count = skua_shutdown_drain(pool, receive, &received);
    CHECK(count == received);
    printf("]");
}

static void step_await(char **words)
{
    say(skua_await_termination(pool, number(words[1])));
}

static size_t create_batch(char **words, skua_job *batch)
{
    size_t count = 0;
    for (; words[0]; words += 2) {
        batch[count++] = job_create(words[0], words[1]);
        job_named(words[0])->releases_due = 1;
    }
    return count;
}

static void step_invoke_all(char **words)
{
    skua_job batch[MAX_JOBS];
    skua_outcome outcomes[MAX_JOBS];
    size_t count = create_batch(words + 2, batch);
    skua_status status = skua_invoke_all(pool, batch, count, number(words[1]), outcomes);
    if (status != SKUA_OK && status != SKUA_TIMEOUT) {
        say(status);
        return;
    }
    printf("[");
    for (size_t i = 0; i < count; i++)
        printf("%s%s", i > 0 ? "," : "", status_word(outcomes[i].status));
    printf("]");
}

static void step_invoke_any(char **words)
{
    skua_job batch[MAX_JOBS];
    size_t count = create_batch(words + 2, batch);
    size_t index = count;
    say(skua_invoke_any(pool, batch, count, number(words[1]), &index, NULL));
    if (index < count)
        printf(":%c", ((struct job *)batch[index].arg)->name);
}

static const struct {
    const char *verb;
    void (*take)(char **words);
} steps[] = {
    {"pool", step_pool},
    {"end", step_end},
    {"execute", step_execute},
    {"submit", step_submit},
    {"then", step_then},
    {"churn", step_churn},
    {"open", step_open},
    {"within", step_within},
    {"cancel", step_cancel},
    {"withdraw", step_remove},
    {"remove", step_remove},
    {"forget", step_forget},
    {"purge", step_purge},
    {"get", step_get},
    {"join", step_get},
    {"prestart", step_prestart},
    {"core", step_core},
    {"max", step_max},
    {"resize", step_resize},
    {"keep-alive", step_keep_alive},
    {"policy", step_policy},
    {"shutdown", step_shutdown},
    {"shutdown-now", step_shutdown_now},
    {"drain", step_drain},
    {"await", step_await},
    {"invoke-all", step_invoke_all},
    {"invoke-any", step_invoke_any},
};

static void take_step(void *words)
{
    const char *verb = *(char **)words;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (is(verb, steps[i].verb)) {
            taking_step = true;
            steps[i].take(words);
            taking_step = false;
            return;
        }
    }
    FAIL("unknown step: %s", verb);
}

int main(void)
{
    char line[512];
    while (fgets(line, sizeof line, stdin)) {
        watchdog_arm("a step, or the wait for the next", 120);
        char *words[sizeof line / 2 + 1] = {0};
        char *rest = NULL;
        words[0] = strtok_r(line, " \n", &rest);
        CHECK(words[0]);
        for (size_t i = 1; words[i - 1]; i++)
            words[i] = strtok_r(NULL, " \n", &rest);

        take_step(words);
        if (pool)
            observe(pool, is(words[0], "core") || is(words[0], "resize"));
        printf("\n");
        CHECK(fflush(stdout) == 0);
    }
    return 0;
}
