#include "harness/support.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vwarnx(format, args);
    va_end(args);
    /* Not exit(): a runtime's exit handlers may wait for the very thread that is failing. */
    _Exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&memory, CACHE_LINE, bytes) != 0)
        fail("no memory for %zu items of %zu bytes", count, size);
    return memset(memory, 0, bytes);
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        fail("no memory for a text");
    return text;
}

pthread_t start_thread(void *(*body)(void *), void *arg)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, body, arg);
    if (errno != 0)
        err(EXIT_FAILURE, "cannot start a thread");
    return thread;
}

unsigned parse_count(const char *what, const char *text, unsigned max)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (*end != '\0' || value < 1 || value > max)
        fail("%s must be a whole number from 1 to %u, not '%s'", what, max, text);
    return (unsigned)value;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
