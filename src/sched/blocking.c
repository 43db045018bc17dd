#include "sched/blocking.h"

#include "sched/span.h"

static void make_way(struct lane *lane)
{
    if (lane->is_worker)
        spares_count_absent(lane->sched, WORKER_BLOCKED, true);
    idle_step_out(lane); /* which looks for work that a spare could do */
}

static void come_back(struct lane *lane)
{
    idle_step_in(lane);
    if (lane->is_worker)
        spares_count_absent(lane->sched, WORKER_BLOCKED, false);
}

int blocking_run(int (*fn)(void *), void *arg)
{
    for (struct lane *lane = this_thread.held; lane; lane = lane->next_held) {
        if (lane->regions == 0)
            make_way(lane);
        lane->regions++;
    }

    struct lane *current = this_thread.current;
    struct span span = {0};
    if (current)
        span = span_begin(current->sched, ACTIVITY_BLOCKING, (uintptr_t)fn);
    int code = fn(arg);
    if (current)
        span_end(span);

    /* A group may have made the thread enter or leave a pool meanwhile. */
    for (struct lane *lane = this_thread.held; lane; lane = lane->next_held)
        if (lane->regions > 0 && --lane->regions == 0)
            come_back(lane);
    return code;
}

static struct lane *own_worker_lane(void)
{
    struct lane *lane = this_thread.held;
    while (lane && !lane->is_worker)
        lane = lane->next_held;
    return lane;
}

bool blocking_call_stand_in(void)
{
    struct lane *lane = own_worker_lane();
    if (!lane || lane->regions > 0 || !spares_serve_waits(lane->sched))
        return false;
    make_way(lane);
    lane->regions++;
    return true;
}

void blocking_dismiss_stand_in(void)
{
    struct lane *lane = own_worker_lane();
    lane->regions--;
    come_back(lane);
}
