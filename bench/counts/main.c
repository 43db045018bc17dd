/* skua-bench-counts: how often Skua steals, wakes a thread and calls the kernel, as a pool grows.
 *
 * A count that stays level from 2 workers to 512 shows that the size of a pool costs nothing by
 * itself. It says nothing of what happens when that many run at once, unless there are CPUs for
 * them.
 */
#include "contestants/skua_require.h"
#include "counts/loads.h"
#include "counts/syscalls.h"
#include "harness/timing.h"

#include <err.h>
#include <getopt.h>
#include <jansson.h>
#include <stdlib.h>

#define WARM_UP_NS (50 * MILLISECOND)
#define MEASURE_NS (350 * MILLISECOND)

enum {
    MOST_WORKERS = 512
};

enum event {
    STEALS,
    JOINS,
    WAKEUPS,
    MEMBARRIERS,
    FUTEXES,
    YIELDS,
    SYSCALLS,
    EVENTS
};

static const char *const event_names[EVENTS] = {
    "steals", "joins", "wakeups", "membarriers", "futexes", "yields", "syscalls",
};

struct tally {
    uint64_t events[EVENTS];
};

struct row {
    const struct load *load;
    unsigned workers;
    uint64_t units;
    double per_million[EVENTS];
    double cpu_ns; /* per unit, as is wall_ns */
    double wall_ns;
};

static struct tally read_tally(skua_pool *pool)
{
    skua_stats stats = skua_pool_stats(pool);
    struct tally tally = {{
        [STEALS] = stats.steals,
        [JOINS] = stats.joins,
        [WAKEUPS] = stats.wakeups,
        [MEMBARRIERS] = syscalls_made(CALL_MEMBARRIER),
        [FUTEXES] = syscalls_made(CALL_FUTEX) + syscalls_made(CALL_FOR_MUTEX),
        [YIELDS] = syscalls_made(CALL_YIELD),
    }};
    for (enum syscall_kind kind = 0; kind < CALL_KINDS; kind++)
        tally.events[SYSCALLS] += syscalls_made(kind);
    return tally;
}

static uint64_t repeat(const struct load *load, skua_pool *pool, bool quick, int64_t duration)
{
    int64_t end = now_ns() + duration;
    uint64_t units = load->step(pool, quick);
    while (!quick && now_ns() < end)
        units += load->step(pool, quick);
    return units;
}

/* Threads that are still starting would be charged to the load. */
static skua_pool *settled_pool(unsigned workers)
{
    skua_config config = skua_config_cpu();
    config.core_threads = workers;
    skua_pool *pool;
    require("skua_pool_create", skua_pool_create(&pool, &config));
    if (skua_pool_prestart(pool, workers) != workers)
        fail("cannot start %u workers", workers);
    while (skua_pool_stats(pool).parks < workers)
        sleep_ns(MILLISECOND);
    return pool;
}

static struct row measure(const struct load *load, unsigned workers, bool quick)
{
    skua_pool *pool = settled_pool(workers);
    repeat(load, pool, quick, WARM_UP_NS);

    struct row row = {.load = load, .workers = workers};
    struct tally before = read_tally(pool);
    struct stopwatch started = stopwatch_start();
    row.units = repeat(load, pool, quick, MEASURE_NS);
    struct sample time = stopwatch_stop(started);
    struct tally after = read_tally(pool);
    require("skua_pool_destroy", skua_pool_destroy(pool));

    double units = (double)row.units;
    for (size_t i = 0; i < EVENTS; i++)
        row.per_million[i] = (double)(after.events[i] - before.events[i]) * 1e6 / units;
    row.cpu_ns = (double)time.cpu_ns / units;
    row.wall_ns = (double)time.wall_ns / units;
    return row;
}

static void print_heading(const struct load *load)
{
    printf("\n%s: %s\nCounts for a million %ss, and times for one\n%7s", load->name, load->summary,
           load->unit, "workers");
    for (size_t i = 0; i < EVENTS; i++)
        printf(" %11s", event_names[i]);
    printf(" %9s %9s\n", "CPU ns", "wall ns");
}

static void print_row(const struct row *row)
{
    printf("%7u", row->workers);
    for (size_t i = 0; i < EVENTS; i++)
        printf(" %11.1f", row->per_million[i]);
    printf(" %9.2f %9.2f\n", row->cpu_ns, row->wall_ns);
}

static json_t *row_as_json(const struct row *row)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < EVENTS; i++)
        json_object_set_new(counts, event_names[i], json_real(row->per_million[i]));
    return json_pack("{ss ss ss si sI so sf sf}", "load", row->load->name, "summary",
                     row->load->summary, "unit", row->load->unit, "workers", (int)row->workers,
                     "units", (json_int_t)row->units, "per_million", counts, "cpu_ns", row->cpu_ns,
                     "wall_ns", row->wall_ns);
}

static json_t *sweep(bool quick)
{
    json_t *rows = json_array();
    for (const struct load *load = loads; load->name; load++) {
        print_heading(load);
        for (unsigned workers = 2; workers <= MOST_WORKERS; workers *= quick ? 16 : 2) {
            struct row row = measure(load, workers, quick);
            print_row(&row);
            if (json_array_append_new(rows, row_as_json(&row)) != 0)
                fail("no memory for the results");
        }
    }
    return json_pack("{si sb so}", "cpus", (int)skua_cpu_count(), "quick", quick, "rows", rows);
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"json", required_argument, NULL, 'j'},
        {"quick", no_argument, NULL, 'q'},
        {0},
    };
    const char *json_path = NULL;
    bool quick = false;
    int option;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far. */
    while ((option = getopt_long(argc, argv, "j:q", known, NULL)) == 'j' || option == 'q') {
        if (option == 'j')
            json_path = optarg;
        else
            quick = true;
    }
    if (option != -1 || optind < argc)
        fail("usage: %s [--quick] [--json FILE]", argv[0]);

    syscalls_check_counting();
    json_t *results = sweep(quick);
    if (json_path && json_dump_file(results, json_path, JSON_INDENT(1) | JSON_REAL_PRECISION(6)))
        err(EXIT_FAILURE, "cannot write %s", json_path);
    json_decref(results);
    return 0;
}
