#include "executor/failures.h"

#include "os/atomics.h"
#include "os/clock.h"
#include "os/guard.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINES_PER_SECOND 10

struct failures {
    ATOMIC(size_t) references;
    ATOMIC(uint64_t) count; /* relaxed throughout: it orders nothing */
    void (*handler)(const skua_job *job, int code, void *arg);
    void *arg;
    char pool_name[];
};

struct failures *failures_create(const skua_config *config)
{
    size_t name_size = strlen(config->name) + 1;
    struct failures *failures = malloc(sizeof *failures + name_size);
    if (!failures)
        return NULL;
    *failures = (struct failures){
        .references = 1, .handler = config->hooks.on_failure, .arg = config->hooks.arg};
    memcpy(failures->pool_name, config->name, name_size);
    return failures;
}

struct failures *failures_retain(struct failures *failures)
{
    FETCH_ADD(failures->references, 1, RELAXED); /* relaxed: the caller has one already */
    return failures;
}

void failures_release(struct failures *failures)
{
    /* acq_rel: pairs with itself, so that every use comes before the free. */
    if (FETCH_SUB(failures->references, 1, ACQ_REL) == 1)
        free(failures);
}

/* For the whole process. A burst may use up one second's lines at once. */
static bool may_print(void)
{
    static ATOMIC(int64_t) paid_until; /* relaxed: it only picks who prints */
    int64_t now = clock_now();
    int64_t paid = LOAD(paid_until, RELAXED);
    while (paid < now + SECOND - SECOND / LINES_PER_SECOND)
        if (CAS(paid_until, paid, (paid > now ? paid : now) + SECOND / LINES_PER_SECOND, RELAXED))
            return true;
    return false;
}

static void report(struct failures *failures, const char *kind, const skua_job *job, int code)
{
    uint64_t count = FETCH_ADD(failures->count, 1, RELAXED) + 1;
    if (failures->handler)
        failures->handler(job, code, failures->arg);
    else if (may_print())
        (void)fprintf(stderr,
                      "skua: a %s in pool \"%s\" failed with code %d, and nobody read it (%" PRIu64
                      " so far)\n",
                      kind, failures->pool_name, code, count);
}

void failures_report(struct failures *failures, const skua_job *job, int code)
{
    GUARDED(report(failures, job->fn ? "job" : "promise", job, code));
}

void failures_report_group(void *failures, const skua_job *task, int code)
{
    GUARDED(report(failures, "group", task, code));
}

void failures_report_stream(void *failures, const skua_job *item, int code)
{
    GUARDED(report(failures, "stream", item, code));
}

uint64_t failures_count(struct failures *failures)
{
    return LOAD(failures->count, RELAXED);
}
