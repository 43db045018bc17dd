/* fatal.h: what OpenMP gives no way to report. */
#pragma once

#include <skua/base.h>
#include <stddef.h>

/* Write a line to standard error, and end the program with status 1. */
__attribute__((noreturn, cold)) SKUA_PRINTF_(1, 2) void fatal(const char *format, ...);

/* The same, but go on. */
__attribute__((cold)) SKUA_PRINTF_(1, 2) void warning(const char *format, ...);

/* Zeroed memory on cache lines of its own, for free(); or the end of the program. */
void *lines_or_die(size_t count, size_t size);
