/** @file skua/version.h
 * The version of these headers, and of the library that a program is running with.
 */
#ifndef SKUA_VERSION_H
#define SKUA_VERSION_H

#include <skua/base.h>

/* The build takes the project's version from these three lines. */
#define SKUA_VERSION_MAJOR 0
#define SKUA_VERSION_MINOR 1
#define SKUA_VERSION_PATCH 0

/** A version as one number that grows with each release. It can be used in the preprocessor. */
#define SKUA_MAKE_VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

/** The version of these headers. */
#define SKUA_VERSION SKUA_MAKE_VERSION(SKUA_VERSION_MAJOR, SKUA_VERSION_MINOR, SKUA_VERSION_PATCH)

SKUA_BEGIN_

/**
 * Tell the version of the library, which may be newer than the program's SKUA_VERSION.
 *
 * Threads: any.
 *
 * @return A number made by SKUA_MAKE_VERSION().
 */
SKUA_API int skua_version(void);

SKUA_END_

#endif
