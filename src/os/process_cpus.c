#include "os/process_cpus.h"

#include "os/guard.h"
#include "os/openmp_binding.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

static struct affinity of_main_thread(const struct affinity *unbound)
{
    struct affinity set = affinity_of(getpid());
    if (unbound)
        affinity_add(&set, unbound);
    return set;
}

static bool thread_has_any(pid_t thread, const struct affinity *cpus)
{
    struct affinity own = affinity_of(thread);
    return affinity_overlaps(&own, cpus);
}

/* Without /proc there is no telling, and the answer that changes nothing is yes. */
static bool some_thread_has_any(const struct affinity *cpus)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return true;
    bool found = false;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
    for (struct dirent *entry; !found && (entry = readdir(threads));)
        found = thread_has_any((pid_t)strtol(entry->d_name, NULL, 10), cpus);
    closedir(threads);
    return found;
}

struct process_cpus process_cpus_read(void)
{
    const struct affinity *unbound = openmp_unbound_cpus();
    struct process_cpus cpus = {of_main_thread(unbound), unbound};
    struct affinity own = affinity_of(CALLING_THREAD);
    affinity_add(&cpus.set, &own);
    return cpus;
}

void process_cpus_update(struct process_cpus *cpus)
{
    struct affinity lost = cpus->set;
    cpus->set = of_main_thread(cpus->unbound);
    affinity_remove(&lost, &cpus->set);
    if (affinity_count(&lost) == 0)
        return;
    bool keeps = affinity_count(&cpus->set) == 0 || thread_has_any(CALLING_THREAD, &lost);
    if (!keeps)
        GUARDED(keeps = some_thread_has_any(&lost));
    if (keeps)
        affinity_add(&cpus->set, &lost);
}
