/* await.h: waiting for futures. skua/future.h declares the rest. */
#ifndef SKUA_EXECUTOR_AWAIT_H
#define SKUA_EXECUTOR_AWAIT_H

#include "executor/future.h"

/* skua_wait_all(), up to a deadline. */
skua_status await_all(skua_future *const *futures, size_t count, int64_t deadline);

#endif
