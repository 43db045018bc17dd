/* symbol.h: looking for a function that the process may not have, without depending on it. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

/* Before glibc 2.34 these are in libdl, which not every program has. */
#pragma weak dlsym
#pragma weak dlerror

/* NULL if there is none, and in a program that is linked statically. */
static inline void *symbol_find(const char *name)
{
    if (!dlsym || !dlerror)
        return NULL;
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        (void)dlerror(); /* NOLINT(concurrency-mt-unsafe): or the program would find our error */
    return symbol;
}

#define FIND_FUNCTION(pointer, name) (__extension__(__typeof__(pointer)) symbol_find(name))
