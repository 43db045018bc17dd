#include "child.h"

#include "support/check.h"
#include "support/watchdog.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILD_LIMIT_SECONDS = 40
};

struct ending child_run(void (*body)(void))
{
    /* Not a pipe, which the children of other threads would hold open. */
    int errors = memfd_create("errors", MFD_CLOEXEC);
    CHECK(errors >= 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        CHECK(dup2(errors, STDERR_FILENO) >= 0);
        CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
        watchdog_arm("a forked child", CHILD_LIMIT_SECONDS);
        body();
        _exit(EXIT_SUCCESS);
    }

    struct ending ending = {0};
    while (waitpid(child, &ending.status, 0) != child)
        CHECK(errno == EINTR);
    CHECK(pread(errors, ending.errors, sizeof ending.errors - 1, 0) >= 0);
    CHECK(close(errors) == 0);
    return ending;
}

void child_must_pass(void (*body)(void))
{
    struct ending ending = child_run(body);
    if (ending.status != 0)
        FAIL("a child ended with status %#x: %s", (unsigned)ending.status, ending.errors);
}
