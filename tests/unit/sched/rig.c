#include "rig.h"

#include <stdlib.h>

skua_config fixed_size(size_t workers)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = workers;
    config.max_threads = workers;
    return config;
}

skua_pool *open_pool_with(skua_config config)
{
    skua_pool *pool = NULL;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

skua_pool *open_pool(size_t workers)
{
    return open_pool_with(fixed_size(workers));
}

void close_pool(skua_pool *pool)
{
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

void set_skua_threads(const char *value)
{
    /* NOLINTNEXTLINE(concurrency-mt-unsafe) */
    CHECK((value ? setenv("SKUA_THREADS", value, 1) : unsetenv("SKUA_THREADS")) == 0);
}

size_t pool_threads(void)
{
    return thread_count_named("skua-");
}

void give_job(skua_pool *pool, int (*fn)(void *), void *arg)
{
    skua_status status = skua_execute(pool, fn, arg);
    if (status != SKUA_OK)
        FAIL("a job was refused: %s", skua_strerror(status));
}

struct call {
    void (*fn)(void *);
    void *arg;
    struct gate done;
};

static int run_call(void *arg)
{
    struct call *call = arg;
    call->fn(call->arg);
    gate_open(&call->done);
    return 0;
}

void run_as_job(skua_pool *pool, void (*fn)(void *), void *arg)
{
    struct call call = {fn, arg, GATE_INIT};
    give_job(pool, run_call, &call);
    gate_wait(&call.done);
}

static int wait_at_gate(void *gate)
{
    gate_wait(gate);
    return 0;
}

void occupy(skua_pool *pool, size_t workers, struct gate *gate)
{
    for (size_t i = 0; i < workers; i++) {
        size_t arrivals = gate_arrivals(gate);
        give_job(pool, wait_at_gate, gate);
        gate_await_arrivals(gate, arrivals + 1);
    }
}

static void begin_stolen(void *arg)
{
    struct theft *theft = arg;
    theft->begun = true;
    theft->fn(theft->arg);
}

void have_stolen(struct theft *theft, void (*fn)(void *), void *arg)
{
    *theft = (struct theft){.fn = fn, .arg = arg};
    skua_spawn(&theft->task, begin_stolen, theft);
    POLL_UNTIL(theft->begun);
}

struct meeting {
    struct gate gate;
    size_t parties;
};

static void attend(void *arg)
{
    struct meeting *meeting = arg;
    gate_meet(&meeting->gate, meeting->parties);
}

void meet_children(void *parties)
{
    struct meeting meeting = {GATE_INIT, *(size_t *)parties};
    size_t children = meeting.parties - 1;
    skua_task tasks[MOST_WORKERS];
    for (size_t i = 0; i < children; i++)
        skua_spawn(&tasks[i], attend, &meeting);
    attend(&meeting);
    for (size_t i = 0; i < children; i++)
        skua_sync(&tasks[i]);
    CHECK(gate_arrivals(&meeting.gate) == meeting.parties);
}

unsigned *new_counters(size_t count)
{
    unsigned *counters = calloc(count, sizeof *counters);
    CHECK(counters);
    return counters;
}

void check_counters(unsigned *counters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (counters[i] != 1)
            FAIL("item %zu of %zu ran %u times", i, count, counters[i]);
    free(counters);
}

void count_task(void *counter)
{
    /* Atomic, so that two runs at the same moment do not count as one. */
    __atomic_fetch_add((unsigned *)counter, 1, __ATOMIC_RELAXED);
}

int count_job(void *counter)
{
    count_task(counter);
    return 0;
}

void count_range(size_t begin, size_t end, void *counters)
{
    CHECK(begin < end);
    for (size_t i = begin; i < end; i++)
        count_task((unsigned *)counters + i);
}

struct subtree {
    unsigned *counters;
    size_t leaves;
};

static void count_subtree(void *arg)
{
    const struct subtree *tree = arg;
    if (tree->leaves == 1) {
        count_task(tree->counters);
        return;
    }
    size_t half = tree->leaves / 2;
    struct subtree left = {tree->counters, half};
    struct subtree right = {tree->counters + half, tree->leaves - half};
    skua_join(count_subtree, &left, count_subtree, &right);
}

void check_tree(skua_pool *pool, size_t leaves)
{
    struct subtree tree = {new_counters(leaves), leaves};
    skua_run(pool, count_subtree, &tree);
    check_counters(tree.counters, leaves);
}

void check_loop(skua_pool *pool, size_t items)
{
    unsigned *counters = new_counters(items);
    skua_for(pool, 0, items, count_range, counters);
    check_counters(counters, items);
}

void compute_for(int64_t ns)
{
    for (int64_t start = monotonic_ns(); monotonic_ns() - start < ns;)
        continue;
}

pthread_t launch(void *(*body)(void *), void *arg)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, arg) == 0);
    return thread;
}

void await(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

void on_threads(size_t count, void *(*body)(void *), void *arg)
{
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        threads[i] = launch(body, arg);
    for (size_t i = 0; i < count; i++)
        await(threads[i]);
}
