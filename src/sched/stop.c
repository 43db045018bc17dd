#include "sched/stop.h"

#include "sched/lane.h"
#include "sched/listen.h"

#include <skua/stop.h>

void stop_raise(struct stop *stop)
{
    /* seq_cst: pairs with stop_listen(). */
    listeners_ring(EXCHANGE(stop->word, STOP_RAISED, SEQ_CST));
}

bool stop_listen(struct stop *stop, uint64_t bit)
{
    while (stop && !(listeners_join(&stop->word, bit) & STOP_RAISED))
        stop = stop->outer;
    return stop != NULL;
}

bool stop_is_raised(struct stop *stop)
{
    return stop_listen(stop, 0);
}

bool stop_is_within(const struct stop *stop, const struct stop *outer)
{
    while (stop && stop != outer)
        stop = stop->outer;
    return stop != NULL;
}

bool skua_stop_requested(void)
{
    return stop_is_raised(this_thread.stop);
}

static bool never(void *arg, uint64_t bit)
{
    (void)arg;
    (void)bit;
    return false;
}

skua_status skua_sleep(int64_t duration_ns)
{
    struct patience patience = {.deadline = deadline_after(duration_ns), .stoppable = true};
    return listen_until(never, NULL, patience) == SKUA_STOPPED ? SKUA_STOPPED : SKUA_OK;
}
