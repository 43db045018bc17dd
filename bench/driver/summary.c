/* summary.c: medians and ratios. */
#include "driver/race.h"

#include "harness/support.h"

#include <math.h>
#include <string.h>

static double median_of(const double *values, unsigned count)
{
    double sorted[MAX_ROUNDS];
    memcpy(sorted, values, count * sizeof *values);
    return sort_for_median(sorted, count);
}

double figure_median(const json_t *values)
{
    double sorted[MAX_ROUNDS] = {NAN};
    size_t count = json_array_size(values);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_real_value(json_array_get(values, i));
    return sort_for_median(sorted, count > 0 ? count : 1);
}

/* NAN if there is no such row, or it has no result. */
static double rival_median(const struct race *race, const struct listing *workload,
                           const char *name, unsigned threads)
{
    for (const struct row *row = race->rows; row < race->rows + race->row_count; row++)
        if (row->workload == workload && row->threads == threads &&
            strcmp(row->entrant->name, name) == 0 && row->outcome == OUTCOME_OK)
            return median_of(row->values, row->rounds);
    return NAN;
}

static double times_better(const struct listing *workload, double value, double other)
{
    if (value == 0 || other == 0)
        return NAN;
    return workload->higher_is_better ? value / other : other / value;
}

struct summary summarize(const struct race *race, const struct row *row)
{
    const struct listing *workload = row->workload;
    double median = median_of(row->values, row->rounds);
    struct summary summary = {
        .median = median,
        .min = median,
        .max = median,
        .cpu_load = median_of(row->cpu_loads, row->rounds),
        .against_serial = times_better(workload, median, rival_median(race, workload, SERIAL, 1)),
        .against_one_thread =
            times_better(workload, median, rival_median(race, workload, row->entrant->name, 1)),
        .skua_against_this =
            times_better(workload, rival_median(race, workload, SKUA, row->threads), median),
    };
    for (unsigned i = 0; i < row->rounds; i++) {
        summary.min = fmin(summary.min, row->values[i]);
        summary.max = fmax(summary.max, row->values[i]);
    }
    return summary;
}

double times_behind_best(const struct race *race, const struct row *row)
{
    double median = median_of(row->values, row->rounds);
    double behind = 1;
    for (const struct entrant *rival = roster; rival->name; rival++) {
        double theirs = rival_median(race, row->workload, rival->name, row->threads);
        behind = fmax(behind, times_better(row->workload, theirs, median)); /* skips a NAN */
    }
    return behind;
}
