/* spin_credit.h: how much longer than `spin_ns` a thread may search, for the work that it has done.
 *
 * Threads that share long items end far apart, and the first would sleep at the end of every loop.
 * A wake-up can cost it much more than the wait: the kernel may put it on a busy CPU, and a
 * hypervisor may have given its core away. So work earns a thread a little spinning.
 */
#pragma once

#include "sync/tuning.h"

/* In skua_config.flags_: `spin_ns` is the library's choice, and so may be stretched. */
#define CONFIG_STRETCHES_SPIN 2U

struct spin_credit {
    int64_t ns;
    int64_t busy_since; /* the end of its last search; 0 if it has made none */
};

/* As a search begins. */
static inline void spin_credit_earn(struct spin_credit *credit, int64_t now)
{
    if (credit->busy_since != 0)
        credit->ns += (now - credit->busy_since) / WORK_PER_SPIN;
    credit->ns = credit->ns < MOST_SPIN_CREDIT ? credit->ns : MOST_SPIN_CREDIT;
}

/* As it ends, or wakes from a sleep. */
static inline void spin_credit_spend(struct spin_credit *credit, int64_t began, int64_t now)
{
    credit->ns = credit->ns > now - began ? credit->ns - (now - began) : 0;
    credit->busy_since = now;
}
