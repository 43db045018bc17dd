/* main.c: skua-sizing's command line. */
#include "sizing/lab.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define QUICK_HASTE 25
#define LONGEST_US 10000000
#define HIGHEST_RATE 1000000

static const char usage[] =
    "Usage: skua-sizing [OPTION]... [EXPERIMENT]...\n"
    "Measure what pools of different sizes do, and print each figure beside its target.\n"
    "\n"
    "  -w, --wait US      how long a job sleeps, in microseconds (default: 50000)\n"
    "  -c, --compute US   how long it then computes (default: 5000)\n"
    "  -r, --rate N       arrivals a second in the sweep (default: 95% of the CPUs' worth)\n"
    "  -d, --data FILE    also write the sweep's figures, for sweep.gnuplot\n"
    "  -q, --quick        only see that everything runs; the figures mean nothing\n"
    "  -h, --help         print this text\n"
    "\n"
    "Experiments, all of them by default:\n";

static const struct experiment {
    const char *name;
    const char *summary;
    void (*run)(const struct settings *);
} experiments[] = {
    /* Those that measure memory come first, while the heap is fresh. */
    {"mixed", "an I/O pool and a CPU pool, against one pool of either size", run_mixed},
    {"idle", "what 500 idle workers cost", run_idle},
    {"sweep", "throughput and p99 latency against pool size", run_sweep},
    {"advice", "what pools of the wrong size advise", run_advice},
    {"self-sizing", "a self-sizing pool, against the best fixed size", run_self_sizing},
    {"overhead", "what timing costs", run_overhead},
    {"timeline", "a little of every kind of work, for SKUA_TRACE", run_timeline},
};

static const struct option long_options[] = {
    {"wait", required_argument, NULL, 'w'},
    {"compute", required_argument, NULL, 'c'},
    {"rate", required_argument, NULL, 'r'},
    {"data", required_argument, NULL, 'd'},
    {"quick", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* False if there is nothing to run. */
static bool parse_options(int argc, char **argv, struct settings *settings)
{
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet */
    for (int option; (option = getopt_long(argc, argv, "w:c:r:d:qh", long_options, NULL)) != -1;) {
        if (option == 'w' && strcmp(optarg, "0") == 0)
            settings->job.wait_ns = 0;
        else if (option == 'w')
            settings->job.wait_ns = parse_count("--wait", optarg, LONGEST_US) * MICROSECOND;
        else if (option == 'c')
            settings->job.compute_ns = parse_count("--compute", optarg, LONGEST_US) * MICROSECOND;
        else if (option == 'r')
            settings->rate = parse_count("--rate", optarg, HIGHEST_RATE);
        else if (option == 'd')
            settings->data = optarg;
        else if (option == 'q')
            settings->haste = QUICK_HASTE;
        else if (option == 'h')
            return false;
        else
            fail("try --help");
    }
    return true;
}

static size_t find_experiment(const char *name)
{
    for (size_t i = 0; i < LENGTH(experiments); i++)
        if (strcmp(experiments[i].name, name) == 0)
            return i;
    fail("there is no experiment \"%s\"; --help lists them", name);
}

int main(int argc, char **argv)
{
    struct settings settings = {.job = {50 * MILLISECOND, 5 * MILLISECOND}, .haste = 1};
    if (!parse_options(argc, argv, &settings)) {
        printf("%s", usage);
        for (size_t i = 0; i < LENGTH(experiments); i++)
            printf("  %-18s %s\n", experiments[i].name, experiments[i].summary);
        return 0;
    }
    bool named[LENGTH(experiments)] = {false};
    for (int i = optind; i < argc; i++)
        named[find_experiment(argv[i])] = true;

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < LENGTH(experiments); i++) {
        if (optind < argc && !named[i])
            continue;
        printf("%s: %s\n", experiments[i].name, experiments[i].summary);
        experiments[i].run(&settings);
    }
    return 0;
}
