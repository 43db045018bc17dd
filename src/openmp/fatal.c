#include "openmp/fatal.h"

#include "os/memory.h"

#include <stdarg.h>
#include <stdio.h>

static SKUA_PRINTF_(1, 0) void say(const char *format, va_list arguments)
{
    flockfile(stderr);
    (void)fputs("skua-omp: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE); /* NOLINT(concurrency-mt-unsafe): the program's buffers must be written */
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void *lines_or_die(size_t count, size_t size)
{
    void *memory = memory_array(count, size);
    if (!memory)
        fatal("out of memory, for %zu times %zu bytes", count, size);
    return memory;
}
