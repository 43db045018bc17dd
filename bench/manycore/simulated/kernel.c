/* kernel.c: the system calls that would let real time or the real machine show.
 *
 * They are defined under the C library's names, so that liburcu's calls come here too.
 */
#include "kernel.h"

#include "cores.h"
#include "profile.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS 1000000000

static int fail_with(int error)
{
    errno = error;
    return -1;
}

/* Time */

static double to_ns(const struct timespec *time)
{
    return (double)time->tv_sec * SECOND_NS + (double)time->tv_nsec;
}

static double read_clock(clockid_t clock)
{
    switch (clock) {
    case CLOCK_MONOTONIC_COARSE:
        core_spend(VDSO_READ_NS);
        return floor(this_core->now / TICK_NS) * TICK_NS;
    case CLOCK_THREAD_CPUTIME_ID:
        core_spend(SYSCALL_NS);
        return this_core->now - this_core->slept;
    default:
        core_spend(CLOCK_NS);
        return this_core->now;
    }
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t ns = (int64_t)read_clock(clock);
    *time = (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
    return 0;
}

static int sleep_for(double ns)
{
    core_sleep(this_core, this_core->now + SYSCALL_NS + ns);
    return 0;
}

int nanosleep(const struct timespec *duration, struct timespec *left)
{
    (void)left;
    return sleep_for(to_ns(duration));
}

/* This is how liburcu sleeps. */
int poll(struct pollfd *files, nfds_t count, int milliseconds)
{
    (void)files;
    if (count > 0)
        errx(EXIT_FAILURE, "polling a file is not simulated");
    return sleep_for(milliseconds * 1e6);
}

int sched_yield(void)
{
    core_spend(SYSCALL_NS);
    return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage)
{
    (void)who;
    core_spend(SYSCALL_NS);
    *usage = (struct rusage){0};
    return 0;
}

/* The shape of the machine. A socket is a NUMA node. */

int getcpu(unsigned *cpu, unsigned *node)
{
    this_core->now += VDSO_READ_NS;
    if (cpu)
        *cpu = this_core->number;
    if (node)
        *node = this_core->socket;
    return 0;
}

int sched_getcpu(void)
{
    unsigned cpu;
    getcpu(&cpu, NULL);
    return (int)cpu;
}

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *cpus)
{
    (void)thread;
    core_spend(SYSCALL_NS);
    CPU_ZERO_S(size, cpus);
    for (size_t cpu = 0; cpu < machine.cpus; cpu++)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}

/* A thread never leaves its core. */
int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *cpus)
{
    (void)thread, (void)size, (void)cpus;
    core_spend(SYSCALL_NS);
    return 0;
}

long __real_sysconf(int name);

long __wrap_sysconf(int name)
{
    bool counts_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts_cpus ? machine.cpus : __real_sysconf(name);
}

/* There are no files, and so no cgroups. */

int __wrap_open64(void)
{
    return fail_with(ENOENT);
}

FILE *__wrap_fopen64(void)
{
    errno = ENOENT;
    return NULL;
}

DIR *__wrap_opendir(void)
{
    errno = ENOENT;
    return NULL;
}

/* Futexes and barriers */

int futex_wait(const uint32_t *word, uint32_t expected, double deadline)
{
    core_spend(SYSCALL_NS);
    if (*word != expected)
        return EAGAIN;
    return core_sleep(word, deadline) ? 0 : ETIMEDOUT;
}

int futex_wake(const uint32_t *word, int most)
{
    core_spend(SYSCALL_NS);
    int woken = 0;
    while (woken < most && core_wake(word))
        woken++;
    counts.futex_wakes += (unsigned)woken;
    return woken;
}

static int futex(va_list args)
{
    const uint32_t *word = va_arg(args, const uint32_t *);
    int command = va_arg(args, int) & FUTEX_CMD_MASK;
    uint32_t value = va_arg(args, uint32_t);
    if (command == FUTEX_WAKE)
        return futex_wake(word, (int)value);
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        errx(EXIT_FAILURE, "futex command %d is not simulated", command);

    const struct timespec *limit = va_arg(args, const struct timespec *);
    double origin = command == FUTEX_WAIT ? this_core->now : 0;
    int error = futex_wait(word, value, limit ? origin + to_ns(limit) : FOR_EVER);
    return error ? fail_with(error) : 0;
}

static int membarrier(int command)
{
    if (command == MEMBARRIER_CMD_QUERY)
        return MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
    if (command == MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
        core_await_turn();
        counts.membarriers++;
        core_spend(BARRIER_NS + BARRIER_PER_CORE_NS * cores_interrupt(INTERRUPT_NS));
    }
    return 0;
}

static long dispatch(long number, va_list args)
{
    switch (number) {
    case SYS_futex:
        return futex(args);
    case SYS_membarrier:
        return membarrier(va_arg(args, int));
    case SYS_getcpu: {
        unsigned *cpu = va_arg(args, unsigned *);
        core_spend(SYSCALL_NS);
        return getcpu(cpu, va_arg(args, unsigned *));
    }
    default:
        errx(EXIT_FAILURE, "system call %ld is not simulated", number);
    }
}

long syscall(long number, ...)
{
    va_list args;
    va_start(args, number);
    long result = dispatch(number, args);
    va_end(args);
    return result;
}
