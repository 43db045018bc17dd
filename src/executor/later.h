/* later.h: accepting a timer or a follow-up. timers.h keeps it until it is due. */
#pragma once

#include "executor/executor.h"

/* What a job waits for: a time, or if `timer` is NULL a leader. */
struct trigger {
    const skua_timer *timer;
    skua_future *leader;
    bool is_any_outcome; /* of the leader, and not only its success */
};

skua_status later_submit(struct executor *executor, const skua_job *job, struct trigger trigger,
                         skua_future **future);
