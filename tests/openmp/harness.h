/* harness.h: for the OpenMP programs of this folder, each of which has its own main().
 *
 * Before main(), the harness arms the watchdog and checks that the program is on the library that
 * was built. SKUA_TEST_ANY_OPENMP=1 turns that check off, for trying a test on another runtime.
 */
#ifndef OPENMP_HARNESS_H
#define OPENMP_HARNESS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "support/check.h"

/* Call a test under a fresh watchdog, unless SKUA_TEST_FILTER is set and is not in its name. */
#define RUN(test) harness_run(#test, test)

void harness_run(const char *name, void (*test)(void));

#ifdef __cplusplus
}
#endif

#endif
