#include "driver/report.h"

#include <math.h>
#include <string.h>

/* At least three significant digits, and never an exponent. */
static int decimals(double value)
{
    if (!(value > 0 && value < 100))
        return 0;
    return 2 - (int)floor(log10(value));
}

static void print_ratio(double ratio)
{
    if (isnan(ratio))
        printf(" %11s", "-");
    else
        printf(" %10.*fx", decimals(ratio), ratio);
}

static void print_heading(const struct listing *workload)
{
    printf("\n%s: %s (%s; %s is better)\n", workload->name, workload->summary, workload->unit,
           workload->higher_is_better ? "higher" : "lower");
    printf("  %-22s %7s %9s %6s %5s %8s %11s %11s %11s\n", "contestant", "threads", "median",
           "spread", "CPU", "peak MiB", "vs serial", "vs 1 thread", "skua's lead");
}

static void print_result(const struct race *race, const struct row *row)
{
    struct summary summary = summarize(race, row);
    printf(" %9.*f", decimals(summary.median), summary.median);
    if (row->rounds > 1 && summary.median > 0)
        printf(" %5.0f%%", 100 * (summary.max - summary.min) / summary.median);
    else
        printf(" %6s", "-");
    printf(" %4.0f%% %8.1f", 100 * summary.cpu_load, (double)row->peak_kib / 1024);
    print_ratio(strcmp(row->entrant->name, SERIAL) == 0 ? NAN : summary.against_serial);
    print_ratio(row->threads == 1 ? NAN : summary.against_one_thread);
    print_ratio(strcmp(row->entrant->name, SKUA) == 0 ? NAN : summary.skua_against_this);
    printf("\n");

    const char *name;
    const json_t *values;
    json_object_foreach(row->figures, name, values)
    {
        double median = figure_median(values);
        printf("    %-28s %9.*f\n", name, decimals(median), median);
    }
}

void print_table(const struct race *race)
{
    for (size_t i = 0; i < race->row_count; i++) {
        const struct row *row = &race->rows[i];
        if (i == 0 || row->workload != race->rows[i - 1].workload)
            print_heading(row->workload);
        printf("  %-22s %7u", row->entrant->name, row->threads);
        if (row->outcome == OUTCOME_OK)
            print_result(race, row);
        else if (row->outcome == OUTCOME_TIMED_OUT)
            printf("   killed after %u s\n", race->options.time_limit_s);
        else
            printf("   FAILED\n");
    }
    printf("\nRounds: %u. A ratio says how many times better. \"skua's lead\" compares skua with "
           "the row\n"
           "at the same thread count: below 1, skua loses.\n",
           race->rounds_run);
    if (race->options.weather != WEATHER_CALM)
        printf("Weather: %s.\n", weather_name(race->options.weather));
    if (race->options.quick)
        printf("These were tiny sizes, to check results: the figures mean nothing.\n");
}
