/* later.h: accepting a timer or a follow-up. timers.h keeps it until it is due. */
#pragma once

#include "executor/executor.h"

/* Accept a timer, or if `timer` is NULL a job that follows `leader`. */
skua_status later_submit(struct executor *executor, const skua_job *job, const skua_timer *timer,
                         skua_future *leader, skua_future **future);
