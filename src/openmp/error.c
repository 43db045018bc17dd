/* error.c: the error directive. Its words are libgomp's, as they are the program's own output. */
#include "openmp/abi.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* C passes SIZE_MAX for the length, and Fortran's text has no terminator. */
static void report(const char *severity, const char *message, size_t length)
{
    (void)fprintf(stderr, "\nlibgomp: %serror directive encountered%s%.*s\n", severity,
                  message ? ": " : "", length < INT_MAX ? (int)length : -1, message ? message : "");
}

EXPORTED void GOMP_warning(const char *message, size_t length)
{
    report("", message, length);
}

EXPORTED void GOMP_error(const char *message, size_t length)
{
    report("fatal error: ", message, length);
    exit(EXIT_FAILURE); /* NOLINT(concurrency-mt-unsafe): the program's buffers must be written */
}
