/* priority.h: how the kernel schedules a thread. A new thread inherits all of it. */
#pragma once

#include <stdbool.h>

struct priority {
    int policy; /* SCHED_OTHER and so on */
    int realtime_priority;
    int nice;
    unsigned long timer_slack_ns;
};

/* What a thread would inherit from the caller, or from the main thread. */
struct priority priority_from_caller(void);
struct priority priority_from_main_thread(void);

bool priority_is_realtime(int policy);

/* Each changes the calling thread as far as the kernel allows, and makes no such call if there is
 * nothing to change. False if the kernel refused. */
bool priority_adopt_nice(int nice);
bool priority_adopt_policy(int policy, int realtime_priority);

/* All of it, in the same way. */
void priority_adopt(const struct priority *priority);
