/* stack_use.h: how much of its stack the calling thread has used. */
#ifndef SKUA_OS_STACK_USE_H
#define SKUA_OS_STACK_USE_H

#define STACK_UNKNOWN (-1)

/* In percent. STACK_UNKNOWN on a stack that the program has made itself, such as a fiber's. A
 * thread's first call asks the C library, which for the main thread reads a file. */
int stack_percent_used(void);

#endif
