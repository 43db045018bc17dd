/* cgroup.h: the CPU quota that control groups put on this process. */
#pragma once

#include <limits.h>

#define CGROUP_UNLIMITED UINT_MAX

/* The least quota, in CPUs and rounded up, of the process's cgroup and all its visible ancestors,
 * or CGROUP_UNLIMITED. Never 0. A file that is missing or malformed sets no limit.
 *
 * `root` goes in front of every path: "" for the real system, or the folder of a mock tree. */
unsigned cgroup_cpu_limit(const char *root);
