/* launch.h: handing a measurement over to Java. */
#ifndef BENCH_JAVA_LAUNCH_H
#define BENCH_JAVA_LAUNCH_H

#include "harness/contestant.h"

/* Become a JVM that measures `assignment` on `pool`, the name of a class that Main.java knows. */
__attribute__((noreturn)) void launch_java(const char *pool, const struct trial *trial,
                                           const struct assignment *assignment);

#endif
