#include "openmp/icvs.h"

#include "os/clock.h"

#include <skua.h>

struct settings settings;

__attribute__((constructor)) static void read_settings(void)
{
    settings = (struct settings){
        .initial = {(uint32_t)skua_cpu_count(), INT32_MAX, 2, 1, .max_active_levels = 1},
        .spin_ns = MILLISECOND,
    };
}

void icvs_descend(struct icvs *icvs, unsigned level)
{
    (void)icvs;
    (void)level;
}
