/* openmp_binding.h: the CPUs that an OpenMP runtime has taken from the main thread.
 *
 * Told to bind its threads, libgomp pins the main thread in a constructor, and LLVM's runtime does
 * so at its first use. That says where OpenMP's first thread goes, not what the process may use.
 */
#pragma once

#include "os/affinity.h"

/* The CPUs from before the binding, which are constant. NULL unless one is asked for. */
const struct affinity *openmp_unbound_cpus(void);
