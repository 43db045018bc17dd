/* skua_plugin.c: a program that knows nothing of Skua, and loads a module that uses it. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <dlfcn.h>

/* The build defines it. */
extern const char plugin_path[];

struct contestant this_contestant(void)
{
    void *plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
    /* ISO C has no cast from what dlsym() returns to a function. */
    union {
        void *address;
        struct contestant (*call)(void);
    } entry = {plugin ? dlsym(plugin, "this_contestant") : NULL};
    if (!entry.address)
        fail("%s", dlerror()); /* NOLINT(concurrency-mt-unsafe): there is one thread so far. */
    return entry.call();
}
