/* race.c: running the rounds. Each measures every row once, so that drift touches all alike. */
#include "driver/race.h"

#include "driver/cpus.h"
#include "harness/support.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OUTCLASSED_AFTER_S = 1,
    OUTCLASSED_BY = 10
};

/* A terminal gets one line that changes; a log gets a line for each workload. */
static void show_progress(const struct race *race, const struct row *row, bool new_workload)
{
    if (isatty(STDERR_FILENO))
        (void)fprintf(stderr, "\033[Kround %u/%u: %s, %s, threads: %u\r", race->rounds_run + 1,
                      race->options.rounds, row->workload->name, row->entrant->name, row->threads);
    else if (new_workload)
        (void)fprintf(stderr, "round %u/%u: %s\n", race->rounds_run + 1, race->options.rounds,
                      row->workload->name);
}

static void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        (void)fputs("\033[K", stderr);
}

/* Returns what follows them. */
static char *record_figures(struct row *row, char *output)
{
    while (strchr(output, '\t')) {
        const char *name = strsep(&output, "\t");
        if (!json_object_get(row->figures, name))
            json_object_set_new(row->figures, name, json_array());
        json_array_append_new(json_object_get(row->figures, name),
                              json_real(strtod(output, &output)));
        output += *output == '\n';
    }
    return output;
}

static enum outcome record(struct row *row, struct process *process)
{
    char *rest = record_figures(row, process->output);
    double value = strtod(rest, &rest);
    double wall_ns = strtod(rest, &rest);
    double cpu_ns = strtod(rest, &rest);
    if (*rest != '\n' || !isfinite(value) || wall_ns <= 0) {
        warnx("%s printed '%s' instead of a measurement", row->entrant->name, process->output);
        return OUTCOME_FAILED;
    }
    row->values[row->rounds] = value;
    row->cpu_loads[row->rounds++] = cpu_ns / wall_ns;
    row->cpu_s += cpu_ns / SECOND;
    if (process->peak_kib > row->peak_kib)
        row->peak_kib = process->peak_kib;
    return OUTCOME_OK;
}

static void measure(struct row *row, const struct options *options)
{
    char *threads = format_text("%u", row->threads);
    char *argv[] = {row->entrant->program, (char *)row->workload->name, threads,
                    options->quick ? "--quick" : NULL, NULL};
    struct process process;
    begin_weather(options->weather);
    int64_t start = now_ns();
    run_process(&process, argv, options->time_limit_s);
    row->elapsed_s += (double)(now_ns() - start) / SECOND;
    end_weather(options->weather);
    free(threads);

    clear_progress();
    row->outcome = process.outcome == OUTCOME_OK ? record(row, &process) : process.outcome;
    if (row->outcome != OUTCOME_OK)
        warnx("%s %s on %s, threads: %u", row->entrant->name,
              row->outcome == OUTCOME_FAILED ? "failed" : "exceeded the time limit",
              row->workload->name, row->threads);
}

/* Odd rounds run backwards, so that nobody always follows the same rival. */
static void run_round(struct race *race)
{
    const struct row *previous = NULL;
    double round_trip = round_trip_ns();
    for (size_t i = 0; i < race->row_count; i++) {
        struct row *row = &race->rows[race->rounds_run % 2 ? race->row_count - 1 - i : i];
        if (row->outcome != OUTCOME_OK || row->outclassed)
            continue;
        bool new_workload = !previous || row->workload != previous->workload;
        previous = row;
        show_progress(race, row, new_workload);
        unsigned round = row->rounds;
        row->round_trips_ns[round] = round_trip;
        measure(row, &race->options);
        row->round_trips_after_ns[round] = round_trip = round_trip_ns();
    }
    race->rounds_run++;
}

/* More rounds of these would take most of a run's time, and change no ranking. */
static void retire_outclassed(struct race *race)
{
    for (struct row *row = race->rows; row < race->rows + race->row_count; row++)
        if (row->outcome == OUTCOME_OK && row->elapsed_s / row->rounds > OUTCLASSED_AFTER_S &&
            times_behind_best(race, row) > OUTCLASSED_BY)
            row->outclassed = true;
}

void run_race(struct race *race)
{
    int64_t deadline = now_ns() + race->options.budget_s * SECOND;
    while (race->rounds_run < race->options.rounds) {
        int64_t start = now_ns();
        run_round(race);
        retire_outclassed(race);
        int64_t end = now_ns();
        if (race->options.budget_s != 0 && end + (end - start) > deadline)
            break;
    }
}
