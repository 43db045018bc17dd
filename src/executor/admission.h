/* admission.h: where a new job goes, and what happens to one that fits nowhere. */
#pragma once

#include "executor/future.h"

/* How a call bends the pool's policy. */
enum manner {
    BY_POLICY,
    ONLY_TRY, /* as SKUA_ABORT */
    IN_BULK   /* no wait outlasts `deadline`; if that is NEVER, SKUA_ABORT waits too */
};

struct submission {
    const skua_job *job;
    skua_future **future; /* may be NULL */
    enum manner manner;
    int64_t deadline;
    struct stop *owner; /* of a bulk call: it ends a wait for a permit, and a job that runs here */
};

skua_status admission_execute(struct executor *executor, struct item item);

skua_status admission_submit(struct executor *executor, const struct submission *submission);

/* By the pool's policy, until a job is refused. `futures` may be NULL, and `*accepted` is 0. */
skua_status admission_submit_all(struct executor *executor, const skua_job *jobs, size_t count,
                                 skua_future **futures, size_t *accepted);
