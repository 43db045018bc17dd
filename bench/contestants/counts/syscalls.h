/* syscalls.h: the system calls that the process has made to schedule its threads.
 *
 * The program stands in front of the C library's functions, which needs no privileges and costs one
 * atomic addition a call. It misses the calls that start a thread or grow the heap, so warm up
 * first.
 */
#ifndef BENCH_SYSCALLS_H
#define BENCH_SYSCALLS_H

#include <stdint.h>

enum syscall_kind {
    CALL_MEMBARRIER,
    CALL_FUTEX,
    CALL_YIELD,
    CALL_OTHER,
    /* The one estimate, as the C library makes these calls inline: a wait and a wake for each time
     * that a mutex was found locked. */
    CALL_FOR_MUTEX,
    CALL_KINDS
};

uint64_t syscalls_made(enum syscall_kind kind);

/* fail() unless a call from another library is counted. */
void syscalls_check_counting(void);

#endif
