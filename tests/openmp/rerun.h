/* rerun.h: run this program again, as the library reads its environment only when it is loaded. */
#ifndef OPENMP_RERUN_H
#define OPENMP_RERUN_H

#include "harness.h"

#include "hostile/child.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With `mode` as its argument, and with more variables, each as "NAME=value". */
#define RERUN(mode, ...) rerun(mode, (const char *[]){__VA_ARGS__, NULL})

#ifdef __SANITIZE_THREAD__
/* Or each run would sleep for a second as it exits. */
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}
#endif

static const char *rerun_mode;
static const char **rerun_variables;

static inline void rerun_here(void)
{
    for (const char **variable = rerun_variables; *variable; variable++)
        CHECK(putenv(strdup(*variable)) == 0); /* NOLINT(concurrency-mt-unsafe,*.Malloc) */
    execl("/proc/self/exe", "rerun", rerun_mode, NULL);
    FAIL("cannot run this program again");
}

static inline struct ending rerun(const char *mode, const char **variables)
{
    rerun_mode = mode;
    rerun_variables = variables;
    return child_run(rerun_here);
}

static inline void must_pass(struct ending ending)
{
    if (ending.status != 0)
        FAIL("it ended with status %#x: %s", (unsigned)ending.status, ending.errors);
}

static inline void must_say(struct ending ending, const char *text)
{
    if (!strstr(ending.errors, text))
        FAIL("it did not say \"%s\", but: %s", text, ending.errors);
}

#endif
