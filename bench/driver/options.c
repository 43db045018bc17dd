#include "driver/options.h"

#include "harness/support.h"

#include <getopt.h>
#include <skua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: skua-bench [OPTION]...\n"
    "Race Skua against serial code and other runtimes.\n"
    "\n"
    "  -w, --workload LIST    names or globs, separated by commas; !GLOB leaves out (default: "
    "all)\n"
    "  -c, --contestant LIST  the same, for contestants\n"
    "  -t, --threads LIST     thread counts (default: 1, 2, 4 ... and the usable CPUs)\n"
    "  -W, --weather NAME     calm (default), neighbour (a busy process) or one-cpu\n"
    "  -r, --rounds N         measurements of each row (default: 5)\n"
    "  -T, --time-limit S     seconds after which a measurement is killed (default: 20)\n"
    "  -j, --json FILE        also write the results, or the list, as JSON\n"
    "  -l, --list             list the workloads and contestants, and run nothing\n"
    "  -q, --quick            check results at tiny sizes; the timings mean nothing\n"
    "  -d, --demo             a short race of serial code, a mutex pool and Skua\n"
    "  -h, --help             print this text\n";

static const struct option long_options[] = {
    {"workload", required_argument, NULL, 'w'}, {"contestant", required_argument, NULL, 'c'},
    {"threads", required_argument, NULL, 't'},  {"weather", required_argument, NULL, 'W'},
    {"rounds", required_argument, NULL, 'r'},   {"time-limit", required_argument, NULL, 'T'},
    {"json", required_argument, NULL, 'j'},     {"list", no_argument, NULL, 'l'},
    {"quick", no_argument, NULL, 'q'},          {"demo", no_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},           {0},
};

enum {
    MAX_TIME_LIMIT_S = 24 * 60 * 60
};

/* What applies where the command line is silent. */
struct preset {
    const char *workloads;
    const char *contestants;
    unsigned rounds;
    unsigned time_limit_s;
    unsigned budget_s;
};

static const struct preset full = {"*", "*", .rounds = 5, .time_limit_s = 20};
static const struct preset quick = {"*", "*", .rounds = 1, .time_limit_s = 20};
static const struct preset demo = {"fib,uts-t3,floats-16k,skew-clump,submit-8p-0us,latency-warm",
                                   "serial,mutex,skua", .rounds = 3, .time_limit_s = 5,
                                   .budget_s = 35};

static void append_items(struct list *list, const char *text)
{
    for (const char *item = text;; item++) {
        size_t length = strcspn(item, ",");
        if (list->count == MAX_LIST_ITEMS)
            fail("a list may have at most %d items", MAX_LIST_ITEMS);
        list->items[list->count++] = format_text("%.*s", (int)length, item);
        item += length;
        if (*item == '\0')
            return;
    }
}

static void add_thread_count(struct options *options, unsigned threads)
{
    for (size_t i = 0; i < options->thread_counts; i++)
        if (options->threads[i] == threads)
            return;
    options->threads[options->thread_counts++] = threads;
}

static void set_thread_counts(struct options *options, const struct list *counts)
{
    for (size_t i = 0; i < counts->count; i++) {
        add_thread_count(options, parse_count("--threads", counts->items[i], MAX_THREADS));
        free(counts->items[i]);
    }
    if (counts->count == 0) {
        unsigned cpus = skua_cpu_count();
        for (unsigned threads = 1; threads < cpus; threads *= 2)
            add_thread_count(options, threads);
        add_thread_count(options, cpus);
    }
}

static void apply_preset(struct options *options, const struct preset *preset)
{
    if (options->workloads.count == 0)
        append_items(&options->workloads, preset->workloads);
    if (options->contestants.count == 0)
        append_items(&options->contestants, preset->contestants);
    if (options->time_limit_s == 0)
        options->time_limit_s = preset->time_limit_s;
    if (options->rounds == 0) {
        options->rounds = preset->rounds;
        options->budget_s = preset->budget_s;
    }
}

void parse_options(struct options *options, int argc, char **argv)
{
    const struct preset *preset = &full;
    struct list thread_counts = {0};
    *options = (struct options){0};

    for (int option;
         (option = getopt_long(argc, argv, "w:c:t:W:r:T:j:lqdh", long_options, NULL)) != -1;) {
        switch (option) {
        case 'w':
            append_items(&options->workloads, optarg);
            break;
        case 'c':
            append_items(&options->contestants, optarg);
            break;
        case 't':
            append_items(&thread_counts, optarg);
            break;
        case 'W':
            options->weather = parse_weather(optarg);
            break;
        case 'r':
            options->rounds = parse_count("--rounds", optarg, MAX_ROUNDS);
            break;
        case 'T':
            options->time_limit_s = parse_count("--time-limit", optarg, MAX_TIME_LIMIT_S);
            break;
        case 'j':
            options->json_path = optarg;
            break;
        case 'l':
            options->list = true;
            break;
        case 'q':
            options->quick = true;
            break;
        case 'd':
            preset = &demo;
            break;
        case 'h':
            printf("%s", usage);
            exit(EXIT_SUCCESS);
        default:
            fail("--help lists the options");
        }
    }
    if (optind < argc)
        fail("unexpected argument '%s'; --help lists the options", argv[optind]);

    set_thread_counts(options, &thread_counts);
    apply_preset(options, options->quick && preset == &full ? &quick : preset);
}
