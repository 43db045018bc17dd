#include "harness.h"

#include "support/sizes.h"
#include "support/watchdog.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void arm_watchdog(const char *phase)
{
    watchdog_arm(phase, (unsigned)test_size(60, 1200));
}

void harness_run(const char *name, void (*test)(void))
{
    const char *filter = secure_getenv("SKUA_TEST_FILTER");
    if (filter && !strstr(name, filter))
        return;
    arm_watchdog(name);
    test();
}

/* Only Skua's libgomp.so.1 has libskua among its dependencies, which dlsym() searches too. */
static void check_library(void)
{
    void *library = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library || !dlsym(library, "skua_version") ||
        dlsym(library, "GOMP_parallel") != dlsym(RTLD_DEFAULT, "GOMP_parallel"))
        FAIL("this program is not on Skua's libgomp.so.1");
    CHECK(dlclose(library) == 0);
}

__attribute__((constructor)) static void begin(void)
{
    arm_watchdog("an OpenMP program");
    if (!secure_getenv("SKUA_TEST_ANY_OPENMP"))
        check_library();
}
