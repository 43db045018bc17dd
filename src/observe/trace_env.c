/* Every process that a traced program starts sees the same name. The first to record takes it, and
 * the others add their process IDs. What the file held when Skua was loaded is an earlier run's.
 */
#include "observe/trace_env.h"

#include "observe/text.h"
#include "observe/trace.h"
#include "os/atomics.h"
#include "os/guard.h"
#include "os/owned_file.h"
#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process ID can recur, in a long run or in another container. */
#define MOST_NAMES 1000

static struct {
    char *given;
    char *absolute; /* a daemon changes its directory */
    uint64_t version;
} at_load;

static const char *given_path(void)
{
    const char *path = secure_getenv("SKUA_TRACE");
    return path && *path ? path : NULL;
}

BEFORE_THE_PROGRAM static void note_file(void)
{
    const char *path = given_path();
    char directory[PATH_MAX] = "";
    if (!path || (*path != '/' && !getcwd(directory, sizeof directory)) ||
        asprintf(&at_load.absolute, "%s%s%s", directory, *directory ? "/" : "", path) < 0)
        return;
    at_load.given = strdup(path);
    at_load.version = owned_file_version(path);
}

static skua_status start_under_a_free_name(const char *path, uint64_t version)
{
    skua_status status = trace_start_claiming(path, version);
    long process = identity_of_caller().process;
    for (int tries = 0; status == SKUA_FAILED && errno == EBUSY && tries < MOST_NAMES; tries++) {
        char name[PATH_MAX + 1]; /* one that is cut short is still too long to open */
        if (tries == 0)
            (void)snprintf(name, sizeof name, "%s.%ld", path, process);
        else
            (void)snprintf(name, sizeof name, "%s.%ld.%d", path, process, tries);
        status = trace_start_claiming(name, 0);
    }
    return status;
}

static void start(const char *path)
{
    skua_status status = at_load.given && strcmp(path, at_load.given) == 0
                             ? start_under_a_free_name(at_load.absolute, at_load.version)
                             : start_under_a_free_name(path, owned_file_version(path));
    if (status != SKUA_FAILED && status != SKUA_NO_RESOURCES)
        return;
    int error = status == SKUA_FAILED ? errno : ENOMEM;
    TEXT_PUT(stderr, "skua: SKUA_TRACE: cannot write ");
    text_put_quoted(stderr, path);
    TEXT_PUT(stderr, ": ");
    errno = error;
    perror(NULL);
}

void trace_follow_environment(void)
{
    /* One more than the generation that has looked. relaxed: it only picks who looks. */
    static ATOMIC(unsigned) looked;
    unsigned generation = process_generation + 1;
    if (LOAD(looked, RELAXED) == generation || EXCHANGE(looked, generation, RELAXED) == generation)
        return;
    int error = errno;
    const char *path = given_path();
    if (path)
        GUARDED(start(path));
    errno = error;
}
