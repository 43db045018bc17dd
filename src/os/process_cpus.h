/* process_cpus.h: the CPUs that the process has been given.
 *
 * Linux has a mask for each thread and none for the process. The main thread's stands for it, as it
 * does for taskset -p, with whatever OpenMP's binding has taken from it.
 */
#pragma once

#include "os/affinity.h"
#include "os/private_api.h"

struct process_cpus {
    struct affinity set;            /* empty if masks cannot be read */
    const struct affinity *unbound; /* see openmp_binding.h; the environment is read only once */
};

/* They include the caller's, in case the main thread has pinned itself. */
struct process_cpus process_cpus_read(void) PRIVATE_API(process_cpus_read);

/* Take in what has changed. CPUs count as taken away only once no thread has any of them, since the
 * main thread may have confined just itself. */
void process_cpus_update(struct process_cpus *cpus);
