#include "sched/park.h"

#include "os/clock.h"
#include "sched/this_thread.h"
#include "sched/workers/blocking.h"
#include "sync/spin.h"

#include <skua/stop.h>

int64_t deadline_after(int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return 0;
    return timeout_ns == SKUA_FOREVER ? NEVER : clock_after(clock_now(), timeout_ns);
}

/* Sleep until a wake-up or the deadline, unless check() is true. */
static bool check_or_sleep(wait_check check, void *arg, struct stop *stop, int64_t deadline,
                           const struct sched *joined)
{
    struct parking parking = parking_begin();
    uint32_t epoch = event_count_epoch(parking.event_count);
    bool is_over = check(arg, parking.parker);
    if (!is_over && !stop_register(stop, parking.parker)) {
        int64_t stop_due = stop_deadline(stop);
        blocking_sleep(parking.event_count, epoch, stop_due < deadline ? stop_due : deadline,
                       joined);
    }
    parking_end(parking);
    return is_over;
}

skua_status park_in_join(const struct sched *joined, wait_check check, void *arg,
                         struct timeout timeout)
{
    if (check(arg, NULL))
        return SKUA_OK;
    struct stop *stop = timeout.stoppable ? this_thread.stop : NULL;
    struct spin spin = spin_begin();
    do {
        if (stop_is_raised(stop))
            return SKUA_STOPPED;
        if (spin.now >= timeout.deadline)
            return SKUA_TIMEOUT;
        if (!spin_exceeds(&spin, timeout.spin_ns))
            spin_turn(&spin);
        else if (check_or_sleep(check, arg, stop, timeout.deadline, joined))
            break;
        else
            spin.now = clock_now();
    } while (!check(arg, NULL));
    return SKUA_OK;
}

skua_status park_until(wait_check check, void *arg, struct timeout timeout)
{
    return park_in_join(NULL, check, arg, timeout);
}

bool skua_stop_requested(void)
{
    return stop_is_raised(this_thread.stop);
}

static bool never(void *arg, struct parker *parker)
{
    (void)arg;
    (void)parker;
    return false;
}

skua_status skua_sleep(int64_t duration_ns)
{
    struct timeout timeout = {.deadline = deadline_after(duration_ns), .stoppable = true};
    return park_until(never, NULL, timeout) == SKUA_STOPPED ? SKUA_STOPPED : SKUA_OK;
}
