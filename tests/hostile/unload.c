/* P14: load, use and unload a module, from threads that then exit. Usage: unload MODULE */
#include "support/check.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/threads.h"
#include "support/watchdog.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *load_use_and_unload(void *path)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        FAIL("%s", dlerror()); /* NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread */
    void *symbol = dlsym(module, "plugin_work");
    CHECK(symbol);
    void (*work)(void);
    memcpy(&work, &symbol, sizeof work);
    work();
    CHECK(dlclose(module) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (size_t round = test_size(50, 1000); round > 0; round--) {
        watchdog_arm("a round of loading and unloading", 60);
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, load_use_and_unload, argv[1]) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
    /* One default pool, with its timer thread, and not one for each round. */
    POLL_UNTIL(thread_count_named("skua-") <= (size_t)sysconf(_SC_NPROCESSORS_CONF) + 1);
    return EXIT_SUCCESS;
}
