#include "config.h"

#include "deque/room.h"
#include "os/affinity.h"
#include "os/cpu_count.h"
#include "os/sized.h"

#include <stdlib.h>

#define DEFAULT_CAPACITY 1024
#define DEFAULT_SPARES 64
#define DEFAULT_STACK ((size_t)8 << 20)
#define MIN_STACK ((size_t)64 << 10)
#define MAX_STACK ((size_t)16 << 30)

static size_t or_default(size_t size, size_t otherwise)
{
    return size == SKUA_AUTO ? otherwise : size;
}

/* Replace `*threads` by SKUA_THREADS if that is set. False if it is set to nonsense. */
static bool read_environment(size_t *threads)
{
    const char *text = secure_getenv("SKUA_THREADS");
    if (!text)
        return true;
    char *end;
    long number = strtol(text, &end, 10);
    if (*end != '\0' || number < 1 || number > SKUA_MAX_THREADS)
        return false;
    *threads = (size_t)number;
    return true;
}

const char *keep_alive_objection(int64_t keep_alive_ns, bool core_timeout)
{
    if (keep_alive_ns < 0)
        return "keep_alive_ns: must not be negative";
    if (keep_alive_ns == 0 && core_timeout)
        return "keep_alive_ns: must be above 0 with core_timeout";
    return NULL;
}

const char *policy_objection(skua_policy policy, const skua_hooks *hooks)
{
    if ((unsigned)policy > SKUA_CUSTOM)
        return "policy: is not a skua_policy";
    if (policy == SKUA_CUSTOM && !hooks->on_reject)
        return "policy: SKUA_CUSTOM needs hooks.on_reject";
    return NULL;
}

static const char *find_objection(const skua_config *config)
{
    if (config->max_threads == 0)
        return "max_threads: must be at least 1";
    if (config->core_threads > SKUA_MAX_THREADS)
        return "core_threads: must be at most 65536";
    if (config->max_threads > SKUA_MAX_THREADS)
        return "max_threads: must be at most 65536";
    if (config->max_threads < config->core_threads)
        return "max_threads: must be at least core_threads";
    if (config->spare_threads > SKUA_MAX_THREADS)
        return "spare_threads: must be at most 65536";
    if (config->queue_capacity > ROOM_MAX_CAPACITY && config->queue_capacity != SKUA_UNBOUNDED)
        return "queue_capacity: must be at most 2^40, or SKUA_UNBOUNDED";
    if (config->spin_ns < 0)
        return "spin_ns: must not be negative";
    if (config->stack_size < MIN_STACK || config->stack_size > MAX_STACK)
        return "stack_size: must be from 64 KiB to 16 GiB";
    const char *objection = keep_alive_objection(config->keep_alive_ns, config->core_timeout);
    return objection ? objection : policy_objection(config->policy, &config->hooks);
}

/* Lower `*usable` to the number of CPUs that the config lists, if it lists any. */
static const char *apply_cpu_list(const skua_config *config, unsigned *usable)
{
    if (!config->cpus && config->cpu_count == 0)
        return NULL;
    if (!config->cpus || config->cpu_count == 0 || config->cpu_count > SKUA_MAX_THREADS)
        return "cpus: must list from 1 to 65536 CPUs, with cpu_count saying how many";
    struct affinity affinity = affinity_of_caller();
    if (!affinity_narrow(&affinity, config->cpus, config->cpu_count))
        return "cpus: lists a CPU that the calling thread may not run on";
    if (affinity_count(&affinity) < *usable)
        *usable = affinity_count(&affinity);
    affinity_free(&affinity);
    return NULL;
}

const char *config_resolve(const skua_config *given, enum bad_environment bad_environment,
                           skua_config *config, unsigned *cpus)
{
    *config = (skua_config)SKUA_CONFIG_INIT;
    if (given && given->magic_ != SKUA_CONFIG_MAGIC_)
        return "config: must start as SKUA_CONFIG_INIT";
    if (given && given->size_ > sizeof *config)
        return "config: comes from a newer version of Skua than this library";
    if (given)
        sized_copy(config, sizeof *config, given, given->size_);

    *cpus = cpu_count();
    const char *objection = apply_cpu_list(config, cpus);
    if (objection)
        return objection;
    if (config->core_threads == SKUA_AUTO) {
        size_t threads = *cpus;
        if (!read_environment(&threads) && bad_environment == REFUSE_BAD_ENVIRONMENT)
            return "SKUA_THREADS: must be a whole number from 1 to 65536";
        config->core_threads = threads < config->max_threads ? threads : config->max_threads;
    }
    if (config->self_sizing && config->max_threads == SKUA_AUTO)
        return "self_sizing: needs max_threads";
    config->timing |= config->self_sizing;
    config->grow_first |= config->self_sizing;
    config->spare_threads =
        or_default(config->spare_threads, config->max_threads == SKUA_AUTO ? DEFAULT_SPARES : 0);
    config->max_threads =
        or_default(config->max_threads, config->core_threads > 0 ? config->core_threads : 1);
    config->queue_capacity = or_default(config->queue_capacity, DEFAULT_CAPACITY);
    config->stack_size = or_default(config->stack_size, DEFAULT_STACK);
    if (!config->name)
        config->name = "skua";
    return find_objection(config);
}

const char *skua_config_error(const skua_config *config)
{
    skua_config resolved;
    unsigned cpus;
    return config_resolve(config, REFUSE_BAD_ENVIRONMENT, &resolved, &cpus);
}

unsigned skua_cpu_count(void)
{
    return cpu_count();
}
