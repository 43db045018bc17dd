/* plugin.c: a module that uses Skua, for a host that does not. */
#include "tour.h"

SKUA_API void plugin_work(void);

/* The default pool's workers outlive the call, and the dlclose() that follows it. */
void plugin_work(void)
{
    tour_new_pool();
    tour_tasks(NULL);
    tour_jobs(NULL);
}
