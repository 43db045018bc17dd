/* cpu_count.h: how many CPUs the process can keep busy. */
#pragma once

/* The least of the process's CPUs and of every cgroup quota above it, rounded up, and at least 1.
 * Each call looks afresh. */
unsigned cpu_count(void);

/* The same for threads that may run on `allowed` CPUs, or with 0 on all that are online. */
unsigned cpu_count_of(unsigned allowed);

/* cpu_count(), with the cgroup files read under `root`, as by cgroup_cpu_limit(). */
unsigned cpu_count_under(const char *root);
