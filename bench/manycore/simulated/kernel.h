/* kernel.h: the simulated futex, on which the simulated C library sleeps too. */
#ifndef MANYCORE_KERNEL_H
#define MANYCORE_KERNEL_H

#include <stdint.h>

/* Returns 0, EAGAIN or ETIMEDOUT. */
int futex_wait(const uint32_t *word, uint32_t expected, double deadline);

/* Returns how many it woke. */
int futex_wake(const uint32_t *word, int most);

#endif
