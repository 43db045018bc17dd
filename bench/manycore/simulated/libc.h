/* libc.h: for the functions that the simulator defines in the C library's place. */
#ifndef MANYCORE_LIBC_H
#define MANYCORE_LIBC_H

#include <dlfcn.h>

/* The C library's own version. */
#define FROM_LIBC(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

/* The code that the profile holds responsible. */
#define CALLER __builtin_return_address(0)

#endif
