/* main.c: one measurement, printed as JSON. scripts/simulate is the way to call it. */
#include "contestants/skua_require.h"
#include "harness/timing.h"
#include "manycore/machine.h"
#include "manycore/workloads/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CORES_IN_POOL = 256,
    CORES_PER_OUTSIDER = 8,
    LEAST_ROUNDS = 4
};

struct setting setting;
static const struct shape *shape;

/* Skua as a runtime */

skua_pool *create_pool(void)
{
    skua_config config = skua_config_cpu();
    config.core_threads = setting.cores;
    skua_pool *pool;
    require("skua_pool_create", skua_pool_create(&pool, &config));
    return pool;
}

static void start_pool(const struct trial *trial)
{
    setting.pool = create_pool();
    if (skua_pool_prestart(setting.pool, trial->threads) != trial->threads)
        fail("cannot start %u workers", trial->threads);
}

static void loop_on_pool(size_t count, range_fn *body, void *arg)
{
    skua_for(setting.pool, 0, count, body, arg);
}

static void execute_on_pool(job_fn *job, void *arg)
{
    require("skua_execute", skua_execute(setting.pool, job, arg));
}

static skua_stats stats_so_far(void)
{
    return setting.pool ? skua_pool_stats(setting.pool) : (skua_stats){0};
}

/* Measuring */

struct window {
    double ns;
    double useful_ns;
    double rounds;
};

static unsigned outsiders(void)
{
    return shape->outsider ? (setting.cores + CORES_PER_OUTSIDER - 1) / CORES_PER_OUTSIDER : 0;
}

static struct window run_rounds(unsigned least)
{
    struct window window = {.useful_ns = -machine_useful_ns()};
    while (window.rounds < least || window.ns < (double)machine_window_ns()) {
        if (shape->rest_ns > 0)
            sleep_ns(shape->rest_ns);
        int64_t start = now_ns();
        shape->round();
        window.ns += (double)(now_ns() - start);
        window.rounds++;
    }
    window.useful_ns += machine_useful_ns();
    return window;
}

static struct window watch_outsiders(void)
{
    int64_t start = now_ns();
    double useful_before = machine_useful_ns();
    sleep_ns(machine_window_ns());
    double useful_ns = machine_useful_ns() - useful_before;
    return (struct window){(double)(now_ns() - start), useful_ns,
                           useful_ns / setting.size_ns / shape->sizes_per_round};
}

static struct window run_window(unsigned least_rounds)
{
    return shape->round ? run_rounds(least_rounds) : watch_outsiders();
}

static void measure(void)
{
    if (shape->prepare)
        shape->prepare();
    if (!shape->has_own_pool)
        setting.runtime.start(&(struct trial){setting.cores, .caller_works = !shape->is_jobs});
    for (unsigned i = 0; i < outsiders(); i++)
        start_thread(shape->outsider, NULL);
    run_window(1);

    skua_stats before = stats_so_far();
    machine_reset_counts();
    struct window window = run_window(shape->has_long_rounds ? 1 : LEAST_ROUNDS);
    printf("{");
    machine_print_findings();
    skua_stats after = stats_so_far();
    printf(", \"steals\": %" PRIu64 ", \"joins\": %" PRIu64, after.steals - before.steals,
           after.joins - before.joins);
    /* A visitor has a core of its own, which can do useful work too. */
    unsigned working_cores = setting.cores + (shape->is_jobs ? 0 : outsiders());
    printf(", \"ns\": %.0f, \"useful_ns\": %.0f, \"rounds\": %.9g, "
           "\"working_cores\": %u}\n",
           window.ns, window.useful_ns, window.rounds, working_cores);
    _Exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The command line */

static const struct shape *find_shape(const char *name)
{
    const struct shape *const lists[] = {
        recursion_shapes,  job_shapes,  loop_shapes,   stream_shapes,
        dependency_shapes, gang_shapes, openmp_shapes, NULL};
    for (const struct shape *const *list = lists; *list; list++)
        for (const struct shape *known = *list; known->name; known++)
            if (strcmp(known->name, name) == 0)
                return known;
    fail("there is no shape '%s'", name);
}

static struct contestant find_runtime(const char *name)
{
    if (strcmp(name, "skua") == 0)
        return (struct contestant){
            .start = start_pool, .loop = loop_on_pool, .execute = execute_on_pool};
    if (strcmp(name, "mutex") == 0 && shape->has_baselines)
        return this_contestant();
    if (strcmp(name, "fixed") == 0 && shape->has_baselines && !shape->is_jobs)
        return fixed_team();
    fail("'%s' does not run on '%s'", shape->name, name);
}

int main(int argc, char **argv)
{
    if (argc != 8)
        fail("the arguments are RUNTIME SHAPE SIZE_NS CORES SOCKETS LINE_NS LAYOUT");
    shape = find_shape(argv[2]);
    setting.runtime = find_runtime(argv[1]);
    setting.size_ns = parse_count("the size in ns", argv[3], SECOND);
    setting.cores = parse_count("the number of cores", argv[4], MAX_CORES_IN_POOL);
    struct machine machine = {
        .cpus = setting.cores + outsiders(),
        .sockets = parse_count("the number of sockets", argv[5], 2),
        .line_ns = parse_count("a line's cost in ns", argv[6], 10 * MICROSECOND),
        .layout = parse_count("the layout", argv[7], 1000),
    };
    machine_run(machine, measure);
}
