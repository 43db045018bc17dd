#include "probe.h"

#include <malloc.h>

int probe_run(void *probe)
{
    static atomic_uint turns;
    struct probe *self = probe;
    self->turn = ++turns;
    self->thread = pthread_self();
    self->runs++;
    if (self->gate)
        gate_wait(self->gate);
    if (self->sleeps)
        CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
    self->saw_stop = skua_stop_requested();
    CHECK(self->releases == 0);
    return self->code;
}

static void release_probe(void *probe)
{
    ((struct probe *)probe)->releases++;
}

skua_job probe_job(struct probe *probe)
{
    return (skua_job){.fn = probe_run, .arg = probe, .release = release_probe};
}

skua_status offer(skua_pool *pool, struct probe *probe)
{
    skua_job job = probe_job(probe);
    skua_status status = skua_submit_with(pool, &job, &probe->future);
    if (status == SKUA_OK)
        CHECK(probe->future);
    else
        CHECK(!probe->future && probe->runs == 0 && probe->releases == 0);
    return status;
}

void give(skua_pool *pool, struct probe *probe)
{
    CHECK(offer(pool, probe) == SKUA_OK);
}

void start(skua_pool *pool, struct probe *probe)
{
    give(pool, probe);
    POLL_UNTIL(probe->runs == 1);
}

void check_ended(const struct probe *probe, unsigned runs)
{
    if (probe->runs != runs || probe->releases != 1)
        FAIL("%u runs and %u releases, not %u and 1", probe->runs, probe->releases, runs);
}

void expect(struct probe *probe, skua_status status)
{
    int code = -1;
    skua_status reported = skua_future_get(probe->future, SKUA_FOREVER, &code);
    if (reported != status)
        FAIL("got \"%s\", not \"%s\"", skua_strerror(reported), skua_strerror(status));
    CHECK(code == (status == SKUA_FAILED ? probe->code : 0));
    check_ended(probe, status == SKUA_OK || status == SKUA_FAILED);
    skua_future_release(probe->future);
}

void expect_all(struct probe *probes, size_t count, skua_status status)
{
    for (size_t i = 0; i < count; i++)
        expect(&probes[i], status);
}

bool ran_here(const struct probe *probe)
{
    return probe->runs == 1 && pthread_equal(probe->thread, pthread_self());
}

skua_config shape(size_t core, size_t max, size_t capacity)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = core;
    config.max_threads = max;
    config.queue_capacity = capacity;
    return config;
}

void check_load(skua_pool *pool, size_t threads, size_t waiting)
{
    skua_stats stats = skua_pool_stats(pool);
    if (stats.threads != threads || stats.waiting_jobs != waiting)
        FAIL("%zu threads and %zu waiting jobs, not %zu and %zu", stats.threads, stats.waiting_jobs,
             threads, waiting);
}

skua_stats idle_stats(skua_pool *pool)
{
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    return skua_pool_stats(pool);
}

void fill(struct full *full, skua_policy policy)
{
    skua_config config = shape(1, 1, 1);
    config.policy = policy;
    fill_with(full, config);
}

void fill_with(struct full *full, skua_config config)
{
    *full = (struct full){open_pool_with(config), GATE_INIT, {.gate = &full->gate}, {0}};
    start(full->pool, &full->running);
    give(full->pool, &full->waiting);
}

void finish(struct full *full, skua_status status)
{
    gate_open(&full->gate);
    expect(&full->running, SKUA_OK);
    expect(&full->waiting, status);
    close_pool(full->pool);
}

static void expect_success(skua_future *future)
{
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
}

void in_job(skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_future *future;
    CHECK(skua_submit(pool, fn, arg, &future) == SKUA_OK);
    expect_success(future);
}

static int call_once_stopped(void *job)
{
    const skua_job *call = job;
    CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
    return call->fn(call->arg);
}

void in_stopped_job(skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_job call = {.fn = fn, .arg = arg};
    skua_future *future;
    CHECK(skua_submit(pool, call_once_stopped, &call, &future) == SKUA_OK);
    POLL_UNTIL(skua_future_state(future) == SKUA_JOB_RUNNING);
    CHECK(!skua_future_cancel(future));
    expect_success(future);
}

int do_nothing(void *arg)
{
    (void)arg;
    return 0;
}

void await_sleepers(size_t count)
{
    POLL_UNTIL(sound_sleepers >= count);
}

/* A sanitizer has a heap of its own. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

size_t live_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

atomic_bool heap_is_exhausted;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
__typeof__(__real_malloc) __wrap_malloc;
__typeof__(__real_calloc) __wrap_calloc;

void *__wrap_malloc(size_t size)
{
    return heap_is_exhausted ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return heap_is_exhausted ? NULL : __real_calloc(count, size);
}
