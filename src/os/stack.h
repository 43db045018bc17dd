/* stack.h: how large a thread's stack must be for its code to get a given part of it. */
#ifndef SKUA_OS_STACK_H
#define SKUA_OS_STACK_H

#include <stddef.h>

/* `usable` bytes, and room for the static thread-local storage that glibc puts there too, and for
 * Skua's own frames. Never less than the platform's minimum. */
size_t stack_size_for(size_t usable);

#endif
