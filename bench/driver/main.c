/* main.c: skua-bench. docs/internals/benchmarking.md describes the method. */
#include "driver/report.h"

#include "harness/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void list_everything(const struct options *options)
{
    printf("Contestants:\n");
    for (struct entrant *entrant = roster; entrant->name; entrant++) {
        printf("  %-22s %s", entrant->name, entrant->summary);
        if (!summon(entrant, options->time_limit_s))
            printf(" (absent: needs %s)", entrant->needs);
        printf("\n");
    }
    printf("\nWorkloads:\n");
    for (size_t i = 0; catalogue_at(i); i++)
        printf("  %-22s %s\n", catalogue_at(i)->name, catalogue_at(i)->summary);
}

/* At full size a time-out is a result. At the quick sizes it can only be a hang. */
static bool all_correct(const struct race *race)
{
    for (size_t i = 0; i < race->row_count; i++) {
        enum outcome outcome = race->rows[i].outcome;
        if (outcome == OUTCOME_FAILED || (outcome == OUTCOME_TIMED_OUT && race->options.quick))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    static struct race race;
    parse_options(&race.options, argc, argv);
    if (!race.options.list)
        plan_race(&race);

    /* Opened first, so that a bad path does not cost a whole run. */
    const char *json_path = race.options.json_path;
    FILE *json = json_path ? fopen(json_path, "we") : NULL;
    if (json_path && !json)
        fail("cannot write %s: %s", json_path, strerror(errno));

    if (race.options.list) {
        list_everything(&race.options);
    } else {
        run_race(&race);
        print_table(&race);
    }
    if (fflush(stdout) != 0)
        fail("cannot write the table: %s", strerror(errno));
    if (json)
        write_json(&race, argv, json);
    return all_correct(&race) ? EXIT_SUCCESS : EXIT_FAILURE;
}
