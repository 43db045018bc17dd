#include "os/cpu_count.h"

#include "os/cgroup.h"
#include "os/guard.h"
#include "os/process_cpus.h"

#include <errno.h>
#include <unistd.h>

static unsigned cpus_online(void)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

static unsigned within_quota(unsigned allowed, const char *root)
{
    int callers_errno = errno; /* a loop may come here, and most of the files are missing */
    unsigned cpus;
    unsigned quota;
    GUARDED(cpus = allowed > 0 ? allowed : cpus_online(); quota = cgroup_cpu_limit(root));
    errno = callers_errno;
    return quota < cpus ? quota : cpus;
}

unsigned cpu_count_of(unsigned allowed)
{
    return within_quota(allowed, "");
}

unsigned cpu_count_under(const char *root)
{
    struct process_cpus cpus = process_cpus_read();
    return within_quota(affinity_count(&cpus.set), root);
}

unsigned cpu_count(void)
{
    return cpu_count_under("");
}
