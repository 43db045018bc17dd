/* cpu_count.h: how many CPUs the caller can keep busy. */
#ifndef SKUA_OS_CPU_COUNT_H
#define SKUA_OS_CPU_COUNT_H

/* The least of the calling thread's affinity mask and of every cgroup quota above the process,
 * rounded up, and at least 1. Each call looks afresh. */
unsigned cpu_count(void);

/* cpu_count(), with the cgroup files read under `root`, as by cgroup_cpu_limit(). */
unsigned cpu_count_under(const char *root);

#endif
