/* stack.h: how large a thread's stack must be, and how much of it is used. */
#pragma once

#include <stddef.h>

/* `usable` bytes, and room for the static thread-local storage that glibc puts there too, and for
 * Skua's own frames. Never less than the platform's minimum. */
size_t stack_size_for(size_t usable);

#define STACK_UNKNOWN (-1)

/* Of the calling thread. STACK_UNKNOWN on a stack that the program has made itself, such as a
 * fiber's. A thread's first call asks the C library, which for the main thread reads a file. */
int stack_percent_used(void);
