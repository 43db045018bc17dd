/* dependencies.c: random programs of ordered tasks, and random graphs, against their serial
 * results.
 *
 * Tasks use plain memory, so that ThreadSanitizer checks the promised orderings. In some rounds a
 * task fails, the group is cancelled, or allocations are refused. Whatever has run must still have
 * seen what it would have in a serial run.
 */
#include "support/check.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <pthread.h>
#include <skua.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TASKS 12000 /* more than a window of two threads */
#define MOST_KEYS 200
#define MOST_ACCESSES 40
#define MOST_SPAWNERS 3
#define FAILURE 7

/* --- What the library is refused, and told --- */

static atomic_uint refusal_period; /* 0 for none */
static atomic_uint allocations;
static _Thread_local bool was_brief;

static bool is_refused(void)
{
    unsigned period = atomic_load_explicit(&refusal_period, memory_order_relaxed);
    return period > 0 &&
           atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed) % 7 < period;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(aligned_alloc) __real_aligned_alloc, __wrap_aligned_alloc;
int64_t __real_clock_now(void), __wrap_clock_now(void);

void *__wrap_malloc(size_t size)
{
    return is_refused() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return is_refused() ? NULL : __real_aligned_alloc(alignment, size);
}

/* Under a sanitizer no task would be brief enough to run at once. */
int64_t __wrap_clock_now(void)
{
    static _Thread_local int64_t last;
    if (!was_brief || last == 0)
        last = __real_clock_now();
    was_brief = false;
    return last;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* --- Programs --- */

struct task {
    skua_access *accesses;
    size_t count;
    unsigned length;
    uint64_t seen;
    uint64_t seen_in_serial;
    unsigned runs;
    unsigned releases;
};

static struct {
    struct task tasks[MOST_TASKS];
    size_t count;
    size_t spawners; /* each has keys of its own, and all update the first */
    uint64_t cells[MOST_SPAWNERS * MOST_KEYS];
    atomic_size_t shares; /* that tasks have begun to spawn */
    size_t failing;
    size_t cancelling;
    skua_group *group;
} program;

static skua_access all_accesses[MOST_TASKS * 8];

struct argument {
    size_t number;
    char padding[56]; /* for the spawns that copy it all */
};

static uint64_t mix(uint64_t value, uint64_t more)
{
    value = (value ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

static void compute(struct task *task)
{
    uint64_t seen = (uint64_t)(task - program.tasks);
    for (size_t i = 0; i < task->count; i++)
        if (task->accesses[i].mode != SKUA_UPDATES)
            seen = mix(seen, *(const uint64_t *)task->accesses[i].key);
    for (unsigned i = 0; i < task->length; i++)
        seen = mix(seen, i);
    for (size_t i = 0; i < task->count; i++) {
        uint64_t *cell = program.cells + ((const uint64_t *)task->accesses[i].key - program.cells);
        if (task->accesses[i].mode != SKUA_READS)
            *cell = task->accesses[i].mode == SKUA_WRITES ? seen : *cell + seen;
    }
    task->seen = seen;
}

static int run_task(void *arg)
{
    size_t number = ((struct argument *)arg)->number;
    program.tasks[number].runs++;
    if (number == program.cancelling)
        skua_group_cancel(program.group);
    if (number == program.failing)
        return FAILURE;
    compute(&program.tasks[number]);
    was_brief = program.tasks[number].length == 0;
    return 0;
}

static void release_task(void *arg)
{
    if (arg)
        program.tasks[((struct argument *)arg)->number].releases++;
}

static void make_tasks(struct rng *rng, size_t count)
{
    program.count = count;
    program.failing = rng_below(rng, 4) == 0 ? rng_below(rng, count) : SIZE_MAX;
    program.cancelling = SIZE_MAX;
    size_t long_ones = rng_below(rng, 2) == 0 ? 1 + rng_below(rng, 1000) : SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        program.tasks[i] = (struct task){
            .length = rng_below(rng, long_ones) == 0 ? (unsigned)rng_below(rng, 3000) : 0};
}

static void give_accesses(struct rng *rng)
{
    size_t keys = 1 + rng_below(rng, 1 + rng_below(rng, MOST_KEYS - 1));
    size_t most = rng_below(rng, 8) == 0 && program.count < 1000 ? MOST_ACCESSES : 4;
    uint64_t writes = 1 + rng_below(rng, 30);
    skua_access_mode sharing = SKUA_READS;
    skua_access *next = all_accesses;
    for (size_t i = 0; i < program.count; i++) {
        struct task *task = &program.tasks[i];
        uint64_t *own = &program.cells[1 + i % program.spawners * MOST_KEYS];
        if (rng_below(rng, 10) == 0)
            sharing = sharing == SKUA_READS ? SKUA_UPDATES : SKUA_READS;
        task->accesses = next;
        for (size_t left = rng_below(rng, most + 1); left > 0; left--) {
            skua_access_mode mode = rng_below(rng, writes) == 0 ? SKUA_WRITES
                                    : rng_below(rng, 8) == 0    ? SKUA_READS
                                                                : sharing;
            *next++ = (skua_access){own + rng_below(rng, keys), mode};
        }
        if (rng_below(rng, 8) == 0)
            *next++ = (skua_access){program.cells, SKUA_UPDATES};
        task->count = (size_t)(next - task->accesses);
    }
}

static uint64_t digest_and_clear_cells(void)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < sizeof program.cells / sizeof *program.cells; i++)
        digest = mix(digest, program.cells[i]);
    memset(program.cells, 0, sizeof program.cells);
    return digest;
}

static uint64_t run_in_serial(void)
{
    for (size_t i = 0; i < program.count; i++) {
        compute(&program.tasks[i]);
        program.tasks[i].seen_in_serial = program.tasks[i].seen;
    }
    return digest_and_clear_cells();
}

static size_t outcomes[SKUA_DEADLOCK + 1];

static void audit(skua_status status, int code, uint64_t digest, unsigned releases)
{
    outcomes[status]++;
    CHECK(code == (status == SKUA_FAILED ? FAILURE : 0));
    CHECK(status != SKUA_OK || (program.failing == SIZE_MAX && program.cancelling == SIZE_MAX));
    CHECK(status != SKUA_FAILED || program.tasks[program.failing].runs == 1);
    CHECK(status != SKUA_CANCELLED || program.tasks[program.cancelling].runs == 1);
    CHECK(digest_and_clear_cells() == digest || status != SKUA_OK);
    for (size_t i = 0; i < program.count; i++) {
        struct task *task = &program.tasks[i];
        CHECK(task->releases == releases && (task->runs == 1 || (status && task->runs == 0)));
        CHECK(task->runs == 0 || i == program.failing || task->seen == task->seen_in_serial);
        task->runs = task->releases = 0;
    }
}

/* --- As ordered tasks --- */

static void *spawn_share(void *first)
{
    for (size_t i = (size_t)((struct task *)first - program.tasks); i < program.count;
         i += program.spawners) {
        struct argument argument = {.number = i};
        size_t size = mix(i, program.count) % 16 == 0 ? sizeof argument : sizeof i;
        skua_group_spawn_ordered(program.group, run_task, &argument, size,
                                 program.tasks[i].accesses, program.tasks[i].count);
    }
    return NULL;
}

static int spawn_next_share(void *unused)
{
    (void)unused;
    spawn_share(&program.tasks[program.shares++]);
    return 0;
}

enum spawner_kind {
    THREADS, /* the owner among them */
    PLAIN_TASKS,
    ORDERED_TASKS
};

static void spawn_all(enum spawner_kind kind)
{
    if (kind == THREADS) {
        pthread_t threads[MOST_SPAWNERS];
        size_t count = program.spawners;
        for (size_t i = 1; i < count; i++)
            CHECK(pthread_create(&threads[i], NULL, spawn_share, &program.tasks[i]) == 0);
        spawn_share(program.tasks);
        for (size_t i = 1; i < count; i++)
            CHECK(pthread_join(threads[i], NULL) == 0);
        return;
    }
    program.shares = 0;
    for (size_t i = 0; i < program.spawners; i++) {
        if (kind == PLAIN_TASKS)
            skua_group_spawn(program.group, spawn_next_share, NULL, 0);
        else
            skua_group_spawn_ordered(program.group, spawn_next_share, NULL, 0, NULL, 0);
    }
}

static unsigned maybe_refuse(struct rng *rng)
{
    unsigned period = rng_below(rng, 3) == 0 ? 1 + (unsigned)rng_below(rng, 7) : 0;
    refusal_period = period;
    return period;
}

static void play_dataflow(struct rng *rng, skua_pool *pool, size_t count)
{
    make_tasks(rng, count);
    enum spawner_kind kind = (enum spawner_kind)rng_below(rng, 3);
    /* A task that has been skipped would spawn, and so release, nothing. */
    bool may_end_early = kind == THREADS;
    program.spawners = 1 + rng_below(rng, MOST_SPAWNERS);
    if (program.spawners > 1 && !may_end_early)
        program.failing = SIZE_MAX;
    else if (rng_below(rng, 6) == 0)
        program.cancelling = rng_below(rng, count);
    give_accesses(rng);
    uint64_t digest = run_in_serial();

    CHECK(skua_group_create(&program.group, pool, release_task) == SKUA_OK);
    bool may_lack = (kind != ORDERED_TASKS || program.spawners == 1) && maybe_refuse(rng) > 0;
    spawn_all(kind);
    int code;
    skua_status status = skua_group_wait(program.group, &code);
    refusal_period = 0;
    skua_group_destroy(program.group);
    CHECK(status != SKUA_NO_RESOURCES || (may_lack && kind != THREADS));
    audit(status, code, digest, 1);
}

/* --- As a graph --- */

static struct argument node_arguments[MOST_TASKS];

/* Each node writes a cell of its own, as far as they go, and reads those of its predecessors. The
 * nodes are added backwards in some rounds. */
static void build(struct rng *rng, skua_graph *graph)
{
    size_t count = program.count;
    size_t flip = rng_below(rng, 2) == 0 ? count - 1 : 0;
    for (size_t i = 0; i < count; i++) {
        node_arguments[i].number = flip ? flip - i : i;
        skua_graph_add(graph, i % 2 ? "odd" : NULL, run_task, &node_arguments[i]);
    }
    size_t reach = 1 + rng_below(rng, count);
    skua_access *next = all_accesses;
    for (size_t i = 0; i < count; i++) {
        program.tasks[i].accesses = next;
        *next++ = (skua_access){&program.cells[i], SKUA_WRITES};
        for (size_t left = i > 0 ? rng_below(rng, 5) : 0; left > 0; left--) {
            size_t before = i - 1 - rng_below(rng, reach < i ? reach : i);
            before = rng_below(rng, 2) == 0 ? before : 0; /* for a wide fan-out */
            *next++ = (skua_access){&program.cells[before], SKUA_READS};
            skua_graph_connect(graph, flip ? flip - before : before, flip ? flip - i : i);
        }
        program.tasks[i].count = (size_t)(next - program.tasks[i].accesses);
    }
}

static void play_graph(struct rng *rng, skua_pool *pool)
{
    make_tasks(rng, 1 + rng_below(rng, sizeof program.cells / sizeof *program.cells));
    skua_graph *graph;
    CHECK(skua_graph_create(&graph) == SKUA_OK);
    bool may_lack = rng_below(rng, 4) == 0 && maybe_refuse(rng) > 0;
    build(rng, graph);
    uint64_t digest = run_in_serial();
    for (int run = 0; run < 4; run++) {
        may_lack |= maybe_refuse(rng) > 0;
        int code;
        skua_status status = skua_graph_run(graph, pool, &code);
        refusal_period = 0;
        CHECK(status != SKUA_NO_RESOURCES || may_lack);
        audit(status, code, digest, 0);
        program.failing = rng_below(rng, 4) == 0 ? rng_below(rng, program.count) : SIZE_MAX;
    }
    skua_graph_destroy(graph);
}

int main(void)
{
    struct rng rng = rng_seeded();
    for (size_t round = 0; round < test_size(60, 6000); round++) {
        watchdog_arm("a round", 60);
        skua_config config = skua_config_fixed(1 + rng_below(&rng, round % 2 ? 2 : 6));
        skua_pool *pool;
        CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
        for (int i = 0; i < 4; i++) {
            size_t most = i == 0 && round % 2 ? MOST_TASKS : 900;
            play_dataflow(&rng, pool, most - rng_below(&rng, 890));
            play_graph(&rng, pool);
        }
        CHECK(skua_pool_destroy(pool) == SKUA_OK);
    }
    CHECK(outcomes[SKUA_OK] > 0 && outcomes[SKUA_FAILED] > 0 && outcomes[SKUA_CANCELLED] > 0);
    printf("%zu done, %zu failed, %zu cancelled, %zu without memory\n", outcomes[SKUA_OK],
           outcomes[SKUA_FAILED], outcomes[SKUA_CANCELLED], outcomes[SKUA_NO_RESOURCES]);
    return 0;
}
