#include "os/priority.h"

#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl has these fail, since POSIX means a process by them. pthread_getschedparam() is no way out:
 * glibc answers it from a cache. */
#ifndef __GLIBC__
#define sched_getscheduler(thread) (int)syscall(SYS_sched_getscheduler, (long)(thread))
#define sched_getparam(thread, parameters) syscall(SYS_sched_getparam, (long)(thread), parameters)
#endif

/* A nice value of n needs an RLIMIT_NICE of this minus n. */
#define NICE_LIMIT_BASE 20

/* Stands in for the main thread's, which other threads may not read, and for that of a real-time
 * thread, which has none. It starts as the kernel's default. */
static unsigned long slack_at_load = 50000;

static unsigned long slack_of_caller(void)
{
    int slack = prctl(PR_GET_TIMERSLACK, 0L, 0L, 0L, 0L);
    return slack > 0 ? (unsigned long)slack : 0;
}

BEFORE_THE_PROGRAM static void record_slack(void)
{
    unsigned long slack = slack_of_caller();
    if (slack > 0)
        slack_at_load = slack;
}

static int nice_of(pid_t thread)
{
    int callers_errno = errno;
    errno = 0;
    int nice = getpriority(PRIO_PROCESS, (id_t)thread);
    nice = errno == 0 ? nice : 0;
    errno = callers_errno;
    return nice;
}

static int policy_of(pid_t thread)
{
    int policy = sched_getscheduler(thread);
    return policy < 0 ? SCHED_OTHER : policy;
}

bool priority_is_realtime(int policy)
{
    return policy == SCHED_FIFO || policy == SCHED_RR;
}

static int realtime_priority_of(pid_t thread, int policy)
{
    struct sched_param parameters = {0};
    if (priority_is_realtime(policy))
        sched_getparam(thread, &parameters);
    return parameters.sched_priority;
}

static struct priority inherited_from(pid_t thread, unsigned long slack)
{
    int policy = policy_of(thread);
    int nice = nice_of(thread);
    if (policy & SCHED_RESET_ON_FORK) {
        policy &= ~SCHED_RESET_ON_FORK;
        if (policy != SCHED_BATCH && policy != SCHED_IDLE)
            policy = SCHED_OTHER;
        nice = nice > 0 ? nice : 0;
    }
    return (struct priority){policy, realtime_priority_of(thread, policy), nice,
                             slack > 0 ? slack : slack_at_load};
}

struct priority priority_from_caller(void)
{
    return inherited_from(0, slack_of_caller());
}

struct priority priority_from_main_thread(void)
{
    return gettid() == getpid() ? priority_from_caller() : inherited_from(getpid(), 0);
}

bool priority_adopt_nice(int nice)
{
    int own = nice_of(0);
    if (own == nice || setpriority(PRIO_PROCESS, 0, nice) == 0)
        return true;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NICE, &limit) == 0 && limit.rlim_cur < (rlim_t)(NICE_LIMIT_BASE - nice) &&
        limit.rlim_cur > (rlim_t)(NICE_LIMIT_BASE - own))
        setpriority(PRIO_PROCESS, 0, NICE_LIMIT_BASE - (int)limit.rlim_cur);
    return false;
}

bool priority_adopt_policy(int policy, int realtime_priority)
{
    int own = policy_of(0);
    if (own == policy && realtime_priority_of(0, own) == realtime_priority)
        return true;
    struct sched_param parameters = {.sched_priority = realtime_priority};
    return pthread_setschedparam(pthread_self(), policy, &parameters) == 0;
}

void priority_adopt(const struct priority *priority)
{
    /* Leaving SCHED_IDLE depends on the nice value, and leaving real time resets the slack. */
    priority_adopt_nice(priority->nice);
    priority_adopt_policy(priority->policy, priority->realtime_priority);
    if (!priority_is_realtime(priority->policy) && slack_of_caller() != priority->timer_slack_ns)
        prctl(PR_SET_TIMERSLACK, priority->timer_slack_ns, 0L, 0L, 0L);
}
