/* heap.h: the simulated malloc(). */
#ifndef MANYCORE_HEAP_H
#define MANYCORE_HEAP_H

/* Until this call, the C library's serves. */
void heap_open(void);

#endif
