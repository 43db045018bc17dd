#include "observe/prometheus.h"

#include "observe/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Buckets end at every second power of two, from about a microsecond to about a minute. */
#define FIRST_BOUND (INT64_C(1) << 10)
#define LAST_BOUND (INT64_C(1) << 36)

#define SECONDS_DECIMALS 9

enum kind {
    GAUGE,        /* a size_t */
    COUNTER,      /* a uint64_t */
    TIME_GAUGE,   /* an int64_t of nanoseconds */
    TIME_COUNTER, /* the same */
    HISTOGRAM,
    WORKERS_BUSY
};

/* One series for each pool. A family's other series follow its first, and have no `help`. */
struct series {
    const char *name;
    const char *labels;
    enum kind kind;
    size_t offset; /* in a snapshot */
    const char *help;
};

#define STAT(field) offsetof(struct snapshot, stats.field)

static const struct series always[] = {
    {"usable_cpus", "", GAUGE, STAT(cpus), "CPUs that the pool can use."},
    {"threads", "", GAUGE, STAT(threads), "Workers."},
    {"threads_peak", "", GAUGE, STAT(peak_threads), "The most workers so far."},
    {"threads_core", "", GAUGE, STAT(core_threads), "The core size."},
    {"threads_max", "", GAUGE, STAT(max_threads), "The maximum size."},
    {"threads_limit", "", GAUGE, STAT(thread_limit), "The maximum after self-sizing and spares."},
    {"threads_blocked", "", GAUGE, STAT(blocked_threads), "Workers in blocking regions."},
    {"jobs_running", "", GAUGE, STAT(active_jobs), "Jobs on workers."},
    {"jobs_waiting", "", GAUGE, STAT(waiting_jobs), "Jobs in the queue."},
    {"jobs_waiting_peak", "", GAUGE, STAT(peak_waiting_jobs), "The deepest queue so far."},
    {"jobs_total", ",outcome=\"done\"", COUNTER, STAT(done), "Accepted jobs that have ended."},
    {"jobs_total", ",outcome=\"failed\"", COUNTER, STAT(failed), NULL},
    {"jobs_total", ",outcome=\"cancelled\"", COUNTER, STAT(cancelled), NULL},
    {"jobs_total", ",outcome=\"dropped\"", COUNTER, STAT(dropped), NULL},
    {"jobs_total", ",outcome=\"handed_back\"", COUNTER, STAT(handed_back), NULL},
    {"jobs_refused_total", "", COUNTER, STAT(refused), "Jobs that were not accepted."},
    {"jobs_caller_ran_total", "", COUNTER, STAT(caller_ran), "Jobs that their submitter ran."},
    {"unread_failures_total", "", COUNTER, STAT(unread_failures), "Failures that nobody read."},
    {"tasks_total", "", COUNTER, STAT(tasks), "Ended tasks of groups, and nodes of graphs."},
    {"steals_total", "", COUNTER, STAT(steals), "Stolen tasks."},
    {"joins_total", "", COUNTER, STAT(joins), "Helpers that joined a loop or a group."},
    {"caller_tasks_total", "", COUNTER, STAT(caller_tasks), "Of the tasks, those of callers."},
    {"caller_steals_total", "", COUNTER, STAT(caller_steals), "Of the steals, those of callers."},
    {"caller_joins_total", "", COUNTER, STAT(caller_joins), "Of the joins, those of callers."},
    {"parks_total", "", COUNTER, STAT(parks), "Times that a worker went to sleep."},
    {"wakeups_total", "", COUNTER, STAT(wakeups), "Times that a worker was woken for work."},
    {"busy_seconds_total", "", TIME_COUNTER, STAT(busy_ns), "Time that workers had work."},
    {"worker_busy_seconds_total", "", WORKERS_BUSY, 0, "Time that each present worker had work."},
};

static const struct series with_timing[] = {
    {"queue_seconds", "", HISTOGRAM, offsetof(struct snapshot, meter.queue_time),
     "Time that jobs waited."},
    {"run_seconds", "", HISTOGRAM, offsetof(struct snapshot, meter.run_time),
     "Time that jobs ran."},
    {"longest_queue_seconds", "", TIME_GAUGE, STAT(queue_time.max_ns), "The longest wait."},
    {"longest_run_seconds", "", TIME_GAUGE, STAT(run_time.max_ns), "The longest run."},
    {"caller_busy_seconds_total", "", TIME_COUNTER, STAT(caller_busy_ns),
     "Time that callers worked in the pool."},
    {"sampled_jobs_total", "", COUNTER, STAT(sampled.jobs), "Jobs whose CPU time was measured."},
    {"sampled_seconds_total", ",state=\"compute\"", TIME_COUNTER, STAT(sampled.compute_ns),
     "Where the time of the sampled jobs went."},
    {"sampled_seconds_total", ",state=\"cpu_wait\"", TIME_COUNTER, STAT(sampled.cpu_wait_ns), NULL},
    {"sampled_seconds_total", ",state=\"blocked\"", TIME_COUNTER, STAT(sampled.blocked_ns), NULL},
};

struct line {
    FILE *out;
    const struct series *series;
    struct snapshot *snapshot;
};

/* Up to where further labels go. */
static void begin_line(struct line line, const char *suffix)
{
    TEXT_PUT(line.out, "skua_%s%s{pool=", line.series->name, suffix);
    text_put_quoted(line.out, line.snapshot->observer->name);
    TEXT_PUT(line.out, "%s", line.series->labels);
}

static void end_with_count(struct line line, uint64_t count)
{
    TEXT_PUT(line.out, "} %" PRIu64 "\n", count);
}

static void end_with_time(struct line line, int64_t ns)
{
    TEXT_PUT(line.out, "} ");
    text_put_fixed(line.out, ns, SECONDS_DECIMALS);
    TEXT_PUT(line.out, "\n");
}

static void put_histogram(struct line line, struct histogram *histogram)
{
    for (int64_t bound = FIRST_BOUND; bound <= LAST_BOUND; bound *= 4) {
        begin_line(line, "_bucket");
        TEXT_PUT(line.out, ",le=\"");
        text_put_fixed(line.out, bound - 1, SECONDS_DECIMALS);
        TEXT_PUT(line.out, "\"");
        end_with_count(line, histogram_count_below(histogram, bound));
    }
    skua_times times = histogram_summary(histogram);
    begin_line(line, "_bucket");
    TEXT_PUT(line.out, ",le=\"+Inf\"");
    end_with_count(line, times.count);
    begin_line(line, "_sum");
    end_with_time(line, times.total_ns);
    begin_line(line, "_count");
    end_with_count(line, times.count);
}

static void put_workers(struct line line)
{
    for (size_t i = 0; i < line.snapshot->worker_count; i++) {
        begin_line(line, "");
        TEXT_PUT(line.out, ",worker=\"%zu\"", line.snapshot->workers[i].number);
        end_with_time(line, line.snapshot->workers[i].busy_ns);
    }
}

static void put_series(struct line line)
{
    enum kind kind = line.series->kind;
    void *field = (char *)line.snapshot + line.series->offset;
    if (kind == HISTOGRAM) {
        put_histogram(line, field);
    } else if (kind == WORKERS_BUSY) {
        put_workers(line);
    } else {
        begin_line(line, "");
        if (kind == GAUGE)
            end_with_count(line, *(size_t *)field);
        else if (kind == COUNTER)
            end_with_count(line, *(uint64_t *)field);
        else
            end_with_time(line, *(int64_t *)field);
    }
}

static void put_heading(FILE *out, const struct series *series)
{
    static const char *const types[] = {
        [GAUGE] = "gauge",          [COUNTER] = "counter",     [TIME_GAUGE] = "gauge",
        [TIME_COUNTER] = "counter", [HISTOGRAM] = "histogram", [WORKERS_BUSY] = "counter",
    };
    if (series->help)
        TEXT_PUT(out, "# HELP skua_%s %s\n# TYPE skua_%s %s\n", series->name, series->help,
                 series->name, types[series->kind]);
}

static void put_for_each_pool(FILE *out, const struct series *series, struct snapshot *snapshots,
                              size_t count, bool needs_timing)
{
    put_heading(out, series);
    for (size_t i = 0; i < count; i++)
        if (!needs_timing || snapshots[i].observer->timing)
            put_series((struct line){out, series, &snapshots[i]});
}

static int by_label(const void *a, const void *b)
{
    return text_compare_quoted(*(const char *const *)a, *(const char *const *)b);
}

static skua_status check_labels(const struct snapshot *snapshots, size_t count)
{
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    if (!names)
        return SKUA_NO_RESOURCES;
    for (size_t i = 0; i < count; i++)
        names[i] = snapshots[i].observer->name;
    qsort((void *)names, count, sizeof *names, by_label);
    bool are_distinct = true;
    for (size_t i = 1; i < count && are_distinct; i++)
        are_distinct = text_compare_quoted(names[i - 1], names[i]) != 0;
    free((void *)names);
    return are_distinct ? SKUA_OK : SKUA_INVALID;
}

skua_status prometheus_write(struct snapshot *snapshots, size_t count, FILE *out)
{
    skua_status status = check_labels(snapshots, count);
    if (status != SKUA_OK)
        return status;
    for (size_t i = 0; i < sizeof always / sizeof *always; i++)
        put_for_each_pool(out, &always[i], snapshots, count, false);
    for (size_t i = 0; i < sizeof with_timing / sizeof *with_timing; i++)
        put_for_each_pool(out, &with_timing[i], snapshots, count, true);
    return text_finish(out);
}
