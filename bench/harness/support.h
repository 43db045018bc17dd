/* support.h: failing, allocating and parsing, for the driver and the contestants alike. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <pthread.h>
#include <stddef.h>

enum {
    CACHE_LINE = 64,
    MAX_THREADS = 4096
};

/* Print the message and end the process with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* These succeed or fail(). Memory is zeroed, aligned to a cache line, and the caller's to free. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);
pthread_t start_thread(void *(*body)(void *), void *arg);
unsigned parse_count(const char *what, const char *text, unsigned max);

/* Sort `values`, of which there is at least one, and return their median. */
double sort_for_median(double *values, size_t count);

#endif
