/* plan.c: from the options to the rows. */
#include "driver/race.h"

#include "harness/support.h"

#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool matches(const char *glob, const char *name)
{
    return fnmatch(glob + (glob[0] == '!'), name, 0) == 0;
}

/* The last match decides, and one that starts with ! leaves the name out. */
bool selects(const struct list *globs, const char *name)
{
    for (size_t i = globs->count; i-- > 0;)
        if (matches(globs->items[i], name))
            return globs->items[i][0] != '!';
    return false;
}

static const char *workload_name(size_t index)
{
    return catalogue_at(index) ? catalogue_at(index)->name : NULL;
}

static const char *entrant_name(size_t index)
{
    return roster[index].name;
}

static void require_matches(const struct list *globs, const char *what,
                            const char *(*name_at)(size_t))
{
    for (size_t i = 0; i < globs->count; i++) {
        size_t index = 0;
        while (name_at(index) && !matches(globs->items[i], name_at(index)))
            index++;
        if (!name_at(index))
            fail("no %s matches '%s'; --list shows them", what, globs->items[i]);
    }
}

static void add_row(struct race *race, const struct listing *workload,
                    const struct entrant *entrant, unsigned threads)
{
    if (!enters(entrant, workload) || threads < workload->min_threads)
        return;
    race->rows = reallocarray(race->rows, race->row_count + 1, sizeof *race->rows);
    if (!race->rows)
        fail("no memory for the rows");
    race->rows[race->row_count++] = (struct row){
        .workload = workload,
        .entrant = entrant,
        .threads = threads,
        .values = allocate(race->options.rounds, sizeof(double)),
        .figures = json_object(),
        .cpu_loads = allocate(race->options.rounds, sizeof(double)),
        .round_trips_ns = allocate(race->options.rounds, sizeof(double)),
        .round_trips_after_ns = allocate(race->options.rounds, sizeof(double)),
    };
}

/* Serial code has one row, whatever the thread counts. */
static void add_rows(struct race *race, const struct listing *workload)
{
    for (size_t i = 0; i < race->options.thread_counts; i++) {
        for (const struct entrant *entrant = roster; entrant->name; entrant++) {
            if (strcmp(entrant->name, SERIAL) != 0)
                add_row(race, workload, entrant, race->options.threads[i]);
            else if (i == 0)
                add_row(race, workload, entrant, 1);
        }
    }
}

void plan_race(struct race *race)
{
    const struct options *options = &race->options;
    require_matches(&options->contestants, "contestant", entrant_name);

    for (struct entrant *entrant = roster; entrant->name; entrant++)
        if (selects(&options->contestants, entrant->name) &&
            !summon(entrant, options->time_limit_s))
            warnx("skipping %s, which was not built; it needs %s", entrant->name, entrant->needs);

    require_matches(&options->workloads, "workload of these contestants", workload_name);
    for (size_t i = 0; catalogue_at(i); i++)
        if (selects(&options->workloads, workload_name(i)))
            add_rows(race, catalogue_at(i));
    if (race->row_count == 0)
        fail("nothing to run: these contestants enter none of these workloads at these thread "
             "counts");
}
