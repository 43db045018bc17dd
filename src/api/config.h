/* config.h: checking a user's config, and filling in what it leaves to Skua. */
#pragma once

#include <skua/pool.h>

/* The pools that Skua makes by itself ignore it, as they have no caller to tell. They also take
 * the main thread for their creator. */
enum bad_environment {
    REFUSE_BAD_ENVIRONMENT,
    IGNORE_BAD_ENVIRONMENT
};

/* Turn `given`, which may be NULL, into a whole config, and count the usable CPUs. SKUA_AUTO is
 * left only in thread counts that are to follow the CPUs. Returns what is wrong, or NULL. */
const char *config_resolve(const skua_config *given, enum bad_environment bad_environment,
                           skua_config *config, unsigned *cpus);

/* What is wrong with settings that can also change later, or NULL. */
const char *keep_alive_objection(int64_t keep_alive_ns, bool core_timeout);
const char *policy_objection(skua_policy policy, const skua_hooks *hooks);
