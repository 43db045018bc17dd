#include "observe/readout.h"

#include "observe/text.h"

#include <inttypes.h>
#include <skua/sizing.h>

/* In a column of twelve. */
static void put_time(FILE *out, int64_t ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    int64_t tenths = ns / 100;
    size_t unit = 0;
    for (; unit < 2 && tenths >= 10000; unit++)
        tenths /= 1000;
    TEXT_PUT(out, " %6" PRId64 ".%d %-2s", tenths / 10, (int)(tenths % 10), units[unit]);
}

static void put_counts(FILE *out, const skua_stats *stats)
{
    TEXT_PUT(out, "  threads    %zu now, %zu at most, %zu blocked; core %zu, limit %zu, max %zu\n",
             stats->threads, stats->peak_threads, stats->blocked_threads, stats->core_threads,
             stats->thread_limit, stats->max_threads);
    TEXT_PUT(out, "  jobs       %zu running, %zu waiting, %zu waiting at most\n",
             stats->active_jobs, stats->waiting_jobs, stats->peak_waiting_jobs);
    TEXT_PUT(out,
             "  ended      %" PRIu64 " done, %" PRIu64 " failed (%" PRIu64 " unread), %" PRIu64
             " cancelled, %" PRIu64 " dropped, %" PRIu64 " handed back\n",
             stats->done, stats->failed, stats->unread_failures, stats->cancelled, stats->dropped,
             stats->handed_back);
    TEXT_PUT(out, "  rejected   %" PRIu64 " refused, %" PRIu64 " run by the caller\n",
             stats->refused, stats->caller_ran);
}

static void put_times(FILE *out, const char *label, skua_times times)
{
    TEXT_PUT(out, "  %-10s", label);
    put_time(out, times.p50_ns);
    put_time(out, times.p99_ns);
    put_time(out, times.max_ns);
    TEXT_PUT(out, "\n");
}

static void put_timing(FILE *out, const skua_stats *stats)
{
    TEXT_PUT(out, "\n%21s%12s%12s\n", "p50", "p99", "max");
    put_times(out, "in queue", stats->queue_time);
    put_times(out, "running", stats->run_time);

    skua_advice advice;
    if (skua_advise(stats, NULL, 1, 0, &advice) != SKUA_OK)
        return;
    TEXT_PUT(out, "\n%21s%12s%12s\n  %-10s", "compute", "CPU wait", "blocked", "mean job");
    put_time(out, advice.compute_ns);
    put_time(out, stats->sampled.cpu_wait_ns / (int64_t)stats->sampled.jobs);
    put_time(out, advice.wait_ns);
    TEXT_PUT(out, "\n  advice     %zu threads, for %.0f jobs a second:\n             %s\n",
             advice.threads, advice.jobs_per_second, advice.reason);
}

static void put_share(FILE *out, skua_worker_stats share, bool has_time)
{
    if (has_time)
        put_time(out, share.busy_ns);
    else
        TEXT_PUT(out, "%12s", "untimed");
    const uint64_t counts[] = {share.completed, share.tasks, share.steals,
                               share.joins,     share.parks, share.wakeups};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        TEXT_PUT(out, " %9" PRIu64, counts[i]);
    TEXT_PUT(out, "\n");
}

void readout_write(const struct snapshot *snapshot, FILE *out)
{
    const skua_stats *stats = &snapshot->stats;
    TEXT_PUT(out, "pool ");
    text_put_quoted(out, snapshot->observer->name);
    TEXT_PUT(out, " on %zu CPUs\n", stats->cpus);
    put_counts(out, stats);
    if (snapshot->observer->timing)
        put_timing(out, stats);

    TEXT_PUT(out, "\n  %-10s%9s%13s%10s%10s%10s%10s%10s\n", "worker", "busy", "jobs", "tasks",
             "steals", "joins", "parks", "wake-ups");
    for (size_t i = 0; i < snapshot->worker_count; i++) {
        TEXT_PUT(out, "  %-10zu", snapshot->workers[i].number);
        put_share(out, snapshot->workers[i], true);
    }
    TEXT_PUT(out, "  %-10s", "callers");
    put_share(out,
              (skua_worker_stats){.tasks = stats->caller_tasks,
                                  .steals = stats->caller_steals,
                                  .joins = stats->caller_joins,
                                  .busy_ns = stats->caller_busy_ns},
              snapshot->observer->timing);
    TEXT_PUT(out, "  %-10s", "all, ever");
    put_share(out,
              (skua_worker_stats){.completed = stats->completed,
                                  .tasks = stats->tasks,
                                  .steals = stats->steals,
                                  .joins = stats->joins,
                                  .parks = stats->parks,
                                  .wakeups = stats->wakeups,
                                  .busy_ns = stats->busy_ns + stats->caller_busy_ns},
              true);
}
