/* main.c: skua-omp, which runs a program on Skua's libgomp.so.1.
 *
 * It puts the library's folder first in LD_LIBRARY_PATH, so only those who ask for libgomp get it.
 * LD_PRELOAD is kept for when that is not enough: it loads the library into every descendant, and
 * would take the omp_* calls of one that uses LLVM's runtime.
 *
 * NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
 */
#include "openmp/launcher/linkage.h"

#include <errno.h>
#include <limits.h>
#include <skua/base.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As env(1) has them. */
enum {
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

static const char help[] =
    "Usage: skua-omp [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Run a program that was built with gcc -fopenmp, and its children, on Skua.\n"
    "\n"
    "  --preload  also replace a libgomp that a script or a child brings with it,\n"
    "             as Python's wheels and Conda's packages do\n"
    "  --help     show this text\n"
    "  --version  show the version, and the path of the library\n"
    "\n"
    "The exit status is the program's; or 125 if skua-omp fails, 126 if the program\n"
    "cannot be run, and 127 if it is not found. See also: man skua-omp\n";

static const char *const obstacles[] = {
    [LINKAGE_LLVM] = "uses LLVM's or Intel's OpenMP runtime, which Skua does not replace",
    [LINKAGE_STATIC] = "is linked statically, so it keeps any OpenMP runtime that it has",
    [LINKAGE_PRIVILEGED] = "runs with other privileges, so it keeps the system's OpenMP runtime",
    [LINKAGE_FOREIGN] = "is for another kind of machine, so it keeps its own OpenMP runtime",
};

__attribute__((noreturn)) static SKUA_PRINTF_(2, 3) void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("skua-omp: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

/* By its path from this program, so that an installation can be moved. In a build folder, the two
 * lie side by side. */
static void find_library(char folder[PATH_MAX], char library[PATH_MAX])
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        die(STATUS_OWN_FAILURE, "cannot find itself, by /proc/self/exe: %s", strerror(errno));
    *strrchr(own, '/') = '\0';
    const char *ways[] = {WAY_TO_LIBRARY, "."};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (snprintf(library, PATH_MAX, "%s/%s", own, ways[i]) < PATH_MAX &&
            realpath(library, folder) &&
            snprintf(library, PATH_MAX, "%s/libgomp.so.1", folder) < PATH_MAX &&
            access(library, R_OK) == 0)
            return;
    }
    die(STATUS_OWN_FAILURE, "cannot find %s/%s/libgomp.so.1", own, WAY_TO_LIBRARY);
}

/* Put `path` in one of the loader's lists, which have no way to quote their `separators`. */
static void add_to_list(const char *name, const char *separators, const char *path, bool is_first)
{
    if (strpbrk(path, separators))
        die(STATUS_OWN_FAILURE, "%s cannot hold %s, which has one of \"%s\"", name, path,
            separators);
    const char *old = getenv(name);
    char *list = NULL;
    if ((old && *old &&
         asprintf(&list, "%s:%s", is_first ? path : old, is_first ? old : path) < 0) ||
        setenv(name, list ? list : path, true) != 0)
        die(STATUS_OWN_FAILURE, "out of memory");
    free(list);
}

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* The file that execvp() will run, which may be in `buffer`. NULL if there is none. */
static const char *find_program(const char *name, char buffer[PATH_MAX])
{
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/bin:/usr/bin";; next++) {
        int length = (int)strcspn(next, ":");
        if (snprintf(buffer, PATH_MAX, "%.*s%s%s", length, next, length ? "/" : "", name) <
                PATH_MAX &&
            is_program(buffer))
            return buffer;
        next += length;
        if (*next == '\0')
            return NULL;
    }
}

__attribute__((noreturn)) static void run(char **command, bool preloads)
{
    char folder[PATH_MAX];
    char library[PATH_MAX];
    find_library(folder, library);
    add_to_list("LD_LIBRARY_PATH", ":;", folder, true);

    char buffer[PATH_MAX];
    const char *program = find_program(command[0], buffer);
    enum linkage linkage = program ? linkage_of(program, library) : LINKAGE_ORDINARY;
    if (obstacles[linkage])
        (void)fprintf(stderr, "skua-omp: warning: %s %s\n", command[0], obstacles[linkage]);
    /* Last, since a sanitizer's runtime has to be first. */
    if (linkage == LINKAGE_OTHER_GOMP || (preloads && linkage != LINKAGE_LLVM))
        add_to_list("LD_PRELOAD", ": ", library, false);

    execvp(command[0], command);
    die(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run %s: %s", command[0],
        strerror(errno));
}

static int print_version(void)
{
    char folder[PATH_MAX];
    char library[PATH_MAX];
    find_library(folder, library);
    return printf("skua-omp %s\n%s\n", VERSION, library);
}

static int finish_output(int printed)
{
    if (printed < 0 || fflush(stdout) != 0)
        die(STATUS_OWN_FAILURE, "cannot write: %s", strerror(errno));
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    bool preloads = false;
    int next = 1;
    while (next < argc && argv[next][0] == '-') {
        const char *option = argv[next++];
        if (strcmp(option, "--") == 0)
            break;
        if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0)
            return finish_output(fputs(help, stdout));
        if (strcmp(option, "--version") == 0)
            return finish_output(print_version());
        if (strcmp(option, "--preload") != 0)
            die(STATUS_OWN_FAILURE, "unknown option %s; try skua-omp --help", option);
        preloads = true;
    }
    if (next >= argc)
        die(STATUS_OWN_FAILURE, "no program to run; try skua-omp --help");
    run(argv + next, preloads);
}

/* NOLINTEND(concurrency-mt-unsafe) */
