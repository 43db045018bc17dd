/* timers.h: probes as timers. */
#ifndef EXECUTOR_TIMERS_H
#define EXECUTOR_TIMERS_H

#include "probe.h"

#define DAY (86400000 * MS)

static inline void schedule(skua_pool *pool, struct probe *probe, skua_timer timer)
{
    skua_job job = probe_job(probe);
    CHECK(skua_schedule(pool, &job, &timer, &probe->future) == SKUA_OK);
}

static inline void after(skua_pool *pool, struct probe *probe, int64_t delay_ns)
{
    schedule(pool, probe, (skua_timer){.delay_ns = delay_ns});
}

#endif
