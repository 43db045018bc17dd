#include "driver/report.h"

#include "bench_config.h"
#include "harness/support.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <skua.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Null where the kernel names no model, as on AArch64. */
static json_t *cpu_model(void)
{
    FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
    if (!cpuinfo)
        return NULL;
    char line[256];
    char model[sizeof line];
    bool found = false;
    while (!found && fgets(line, sizeof line, cpuinfo))
        found = sscanf(line, "model name : %255[^\n]", model) == 1;
    (void)fclose(cpuinfo);
    return found ? json_string(model) : NULL;
}

static json_t *hardware(void)
{
    struct utsname system;
    uname(&system);
    /* clang-format off */
    return json_pack("{s:o?, s:s, s:i, s:i, s:I, s:s}",
        "cpu", cpu_model(),
        "architecture", system.machine,
        "online_cpus", (int)sysconf(_SC_NPROCESSORS_ONLN),
        "usable_cpus", (int)skua_cpu_count(),
        "memory_bytes", (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
        "kernel", system.release);
    /* clang-format on */
}

/* An argument that is not UTF-8 becomes null. */
static json_t *command(char **argv)
{
    json_t *arguments = json_array();
    for (; *argv; argv++) {
        json_t *argument = json_string(*argv);
        json_array_append_new(arguments, argument ? argument : json_null());
    }
    return arguments;
}

static json_t *utc_date(void)
{
    time_t now = time(NULL);
    struct tm fields;
    char text[32];
    return json_stringn(text, strftime(text, sizeof text, "%FT%TZ", gmtime_r(&now, &fields)));
}

static json_t *workloads(const struct race *race)
{
    json_t *all = json_array();
    for (size_t i = 0; catalogue_at(i); i++) {
        const struct listing *workload = catalogue_at(i);
        if (!selects(&race->options.workloads, workload->name))
            continue;
        json_t *entrants = json_array();
        for (const struct entrant *entrant = roster; entrant->name; entrant++)
            if (enters(entrant, workload))
                json_array_append_new(entrants, json_string(entrant->name));
        /* clang-format off */
        json_array_append_new(all, json_pack("{s:s, s:s, s:s, s:s, s:b, s:i, s:o}",
            "name", workload->name,
            "family", workload->family,
            "summary", workload->summary,
            "unit", workload->unit,
            "higher_is_better", workload->higher_is_better,
            "min_threads", (int)workload->min_threads,
            "contestants", entrants));
        /* clang-format on */
    }
    return all;
}

static json_t *contestant(const struct entrant *entrant)
{
    /* clang-format off */
    return json_pack("{s:s, s:s, s:s, s:s?, s:b}",
        "name", entrant->name,
        "summary", entrant->summary,
        "needs", entrant->needs,
        "version", *entrant->version ? entrant->version : NULL,
        "present", entrant->program != NULL);
    /* clang-format on */
}

static json_t *contestants(const struct race *race)
{
    json_t *all = json_array();
    for (const struct entrant *entrant = roster; entrant->name; entrant++)
        if (selects(&race->options.contestants, entrant->name))
            json_array_append_new(all, contestant(entrant));
    return all;
}

static json_t *numbers(const double *values, unsigned count)
{
    json_t *all = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(all, isnan(values[i]) ? json_null() : json_real(values[i]));
    return all;
}

/* json_real() refuses a NAN, so a ratio that does not exist becomes null. */
static json_t *figures(const struct race *race, const struct row *row)
{
    struct summary summary = summarize(race, row);
    /* clang-format off */
    json_t *ratios = json_pack("{s:o?, s:o?, s:o?}",
        "against_serial", json_real(summary.against_serial),
        "against_one_thread", json_real(summary.against_one_thread),
        "skua_against_this", json_real(summary.skua_against_this));
    return json_pack("{s:f, s:f, s:f, s:o, s:O, s:o, s:o, s:f, s:f, s:I, s:o}",
        "median", summary.median,
        "min", summary.min,
        "max", summary.max,
        "values", numbers(row->values, row->rounds),
        "figures", row->figures,
        "round_trips_ns", numbers(row->round_trips_ns, row->rounds),
        "round_trips_after_ns", numbers(row->round_trips_after_ns, row->rounds),
        "cpu_load", summary.cpu_load,
        "cpu_s", row->cpu_s,
        "peak_kib", (json_int_t)row->peak_kib,
        "ratios", ratios);
    /* clang-format on */
}

static json_t *results(const struct race *race)
{
    static const char *const outcomes[] = {
        [OUTCOME_OK] = "ok", [OUTCOME_TIMED_OUT] = "timed out", [OUTCOME_FAILED] = "failed"};
    json_t *all = json_array();
    for (const struct row *row = race->rows; row < race->rows + race->row_count; row++) {
        /* clang-format off */
        json_t *result = json_pack("{s:s, s:s, s:i, s:f, s:s}",
            "workload", row->workload->name,
            "contestant", row->entrant->name,
            "threads", (int)row->threads,
            "elapsed_s", row->elapsed_s,
            "outcome", outcomes[row->outcome]);
        /* clang-format on */
        if (row->outcome == OUTCOME_OK)
            json_object_update_new(result, figures(race, row));
        json_array_append_new(all, result);
    }
    return all;
}

void write_json(const struct race *race, char **argv, FILE *file)
{
    const struct options *options = &race->options;
    /* clang-format off */
    json_t *report = json_pack("{s:o, s:o, s:o, s:s, s:s, s:s, s:b, s:i, s:i, s:o, s:o, s:o}",
        "date", utc_date(),
        "command", command(argv),
        "hardware", hardware(),
        "compiler", BENCH_COMPILER,
        "build_type", BENCH_BUILD_TYPE,
        "weather", weather_name(options->weather),
        "quick", options->quick,
        "rounds", (int)race->rounds_run,
        "time_limit_s", (int)options->time_limit_s,
        "workloads", workloads(race),
        "contestants", contestants(race),
        "results", results(race));
    /* clang-format on */
    if (json_dumpf(report, file, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) != 0 ||
        fputc('\n', file) == EOF || fclose(file) != 0)
        fail("cannot write %s: %s", options->json_path, strerror(errno));
    json_decref(report);
}
