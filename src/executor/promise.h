/* promise.h: a future that the program settles. A skua_promise is one more handle of it.
 *
 * It is claimed once (F1): by a settle, a cancel, or the release of the promise.
 */
#pragma once

#include "executor/executor.h"

#include <skua/compose.h>

/* SKUA_OK or SKUA_NO_RESOURCES. */
skua_status promise_create(struct executor *executor, skua_promise **promise, skua_future **future);

/* Settle it as cancelled, unless it has been claimed. */
bool promise_cancel(skua_future *future);
