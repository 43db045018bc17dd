#include "adapters.h"

#include "contestants/skua_require.h"

static void start(const struct trial *trial)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = trial->threads;
    require("skua_default_pool_configure", skua_default_pool_configure(&config));
}

struct contestant this_contestant(void)
{
    static const struct workload *const own[] = {fftw_workloads, jxl_workloads, NULL};
    return (struct contestant){.start = ON_SKUA ? start : NULL, .own_workloads = own};
}
