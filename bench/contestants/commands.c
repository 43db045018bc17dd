/* commands.c: the example programs if ON_SKUA is 1, and otherwise the tools that do the same. */
#include "harness/support.h"
#include "harness/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARCHIVE_BYTES (48 << 20)
#define QUICK_ARCHIVE_BYTES (1 << 20)

/* Commands find their paths and the number of threads in the environment, so nothing is quoted. */
/* NOLINTBEGIN(concurrency-mt-unsafe,cert-env33-c): there is one thread, and no outside text. */
static void start(const struct trial *trial)
{
    char *threads = format_text("%u", trial->threads);
    setenv("SKUA_THREADS", threads, true);
    setenv("EXAMPLES", EXAMPLES_FOLDER, true);
    setenv("SKUA_BENCH_TREE", trial->quick ? QUICK_TREE : "/usr/include", false);
    free(threads);
}

static void run(void *command)
{
    if (system(command) != 0)
        fail("this command failed: %s", (char *)command);
}

/* What it prints stays valid until the next call. */
static const char *output_of(const char *command)
{
    static char text[1024];
    FILE *pipe = popen(command, "re");
    text[pipe ? fread(text, 1, sizeof text - 1, pipe) : 0] = '\0';
    if (!pipe || pclose(pipe) != 0)
        fail("this command failed: %s", command);
    return text;
}
/* NOLINTEND(concurrency-mt-unsafe,cert-env33-c) */

/* The input is a file in memory, which the commands inherit as descriptor 9. */
static struct sample compress(const struct contestant *contestant, const struct trial *trial,
                              const void *level)
{
    (void)contestant;
    if (dup2(memfd_create("input", 0), 9) < 0)
        fail("cannot make a file in memory");
    char *archive = format_text("tar -cf - -C \"$SKUA_BENCH_TREE\" . 2>/dev/null | head -c %d >&9",
                                trial->quick ? QUICK_ARCHIVE_BYTES : ARCHIVE_BYTES);
    char *program = format_text("%s -%s -p $SKUA_THREADS </dev/fd/9",
                                ON_SKUA ? "\"$EXAMPLES/pgz\"" : "pigz", (const char *)level);
    char *counted = format_text("%s | wc -c", program);
    char *timed = format_text("%s >/dev/null", program);
    run(archive);
    if (lseek(9, 0, SEEK_END) <= 0)
        fail("cannot archive SKUA_BENCH_TREE");
    note_figure("kB of output", strtod(output_of(counted), NULL) / 1000);
    struct sample sample = time_steps(trial, run, timed, MILLISECOND);
    free(archive);
    free(program);
    free(counted);
    free(timed);
    return sample;
}

/* xargs gets batches, so that all its processes have work to the end. */
static struct sample hash_tree(const struct contestant *contestant, const struct trial *trial,
                               const void *params)
{
    (void)contestant, (void)params;
    char *command = ON_SKUA ? "\"$EXAMPLES/treesum\" \"$SKUA_BENCH_TREE\" >/dev/null"
                            : "find \"$SKUA_BENCH_TREE\" -type f -print0 | "
                              "xargs -0r -n 256 -P $SKUA_THREADS sha256sum >/dev/null";
    run(command); /* to fill the page cache */
    return time_steps(trial, run, command, MILLISECOND);
}

static double field(const char *report, const char *name)
{
    const char *found = strstr(report, name);
    if (!found)
        fail("hashd-load did not report %s", name);
    return strtod(found + strlen(name), NULL);
}

static struct sample overload(const struct contestant *contestant, const struct trial *trial,
                              const void *params)
{
    (void)contestant, (void)params;
    const char *report = output_of(trial->quick ? "cd \"$EXAMPLES\" && ./hashd-load ./hashd 0.1"
                                                : "cd \"$EXAMPLES\" && ./hashd-load ./hashd 5");
    if (field(report, "served ") + field(report, "busy ") != field(report, "requests "))
        fail("hashd did not answer every request");
    double capacity = field(report, "capacity_per_s ");
    note_figure("offered / capacity", field(report, "offered_per_s ") / capacity);
    note_figure("p99 / time to drain", field(report, "p99_ms ") / field(report, "drain_ms "));
    note_figure("memory / at capacity",
                field(report, "overload_kib ") / field(report, "capacity_kib "));
    return (struct sample){.value = 100 * field(report, "served_per_s ") / capacity};
}

static bool has_server(const struct contestant *contestant)
{
    (void)contestant;
    return ON_SKUA;
}

static const struct method compression = {.unit = "ms", .measure = compress};
static const struct method hashing = {.unit = "ms", .measure = hash_tree};
static const struct method serving = {
    .unit = "% of capacity", .higher_is_better = true, .suits = has_server, .measure = overload};

static const struct workload workloads[] = {
    {"gzip-1", FAMILY_PROGRAM, "pgz or pigz at level 1, on 48 MiB", &compression, "1"},
    {"gzip-6", FAMILY_PROGRAM, "pgz or pigz at level 6, on 48 MiB", &compression, "6"},
    {"hash-tree", FAMILY_PROGRAM, "treesum, or xargs sha256sum, on a tree", &hashing, NULL},
    {"hashd-overload", FAMILY_PROGRAM, "hashd, at ten times its capacity", &serving, NULL},
    {0},
};

struct contestant this_contestant(void)
{
    static const struct workload *const own[] = {workloads, NULL};
    return (struct contestant){.start = start, .own_workloads = own};
}
