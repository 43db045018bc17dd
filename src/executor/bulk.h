/* bulk.h: the calls of skua/bulk.h, on jobs that have been checked. */
#pragma once

#include "executor/executor.h"

#include <skua/bulk.h>

struct bulk {
    struct executor *executor; /* NULL if the pool is inherited, or could not be made */
    bool is_inherited;
    const skua_job *jobs;
    size_t count;
    int64_t timeout_ns;
};

skua_status bulk_invoke_all(const struct bulk *bulk, skua_outcome *outcomes);

skua_status bulk_invoke_any(const struct bulk *bulk, size_t *index, int *code);
