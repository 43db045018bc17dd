#include "sched/lane.h"

#include <skua/stop.h>

bool skua_stop_requested(void)
{
    return stop_is_raised(this_thread.stop);
}
