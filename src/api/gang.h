/* gang.h: the default pool, as the OpenMP library sees it. */
#pragma once

#include "parallel/gangs/gang.h"

/* NULL if memory has run out. */
struct gang *default_pool_take_gang(const struct gang_options *options)
    PRIVATE_API(default_pool_take_gang);

size_t default_pool_width(void) PRIVATE_API(default_pool_width);

/* Whether this thread is a worker of any pool. */
bool caller_is_worker(void) PRIVATE_API(caller_is_worker);
