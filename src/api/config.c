#include "api/config.h"

#include "api/structs.h"
#include "inject/permits.h"
#include "os/clock.h"
#include "os/cpu_count.h"
#include "os/thread_settings.h"
#include "sched/spin_credit.h"

#include <stdlib.h>

#define DEFAULT_CAPACITY 1024
#define DEFAULT_SPIN (50 * MICROSECOND)
#define DEFAULT_STACK ((size_t)8 << 20)
#define MIN_STACK ((size_t)64 << 10)
#define MAX_STACK ((size_t)16 << 30)
#define MIN_NICE (-20)
#define MAX_NICE 19
#define MAX_REALTIME_PRIORITY 99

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

static const char *priority_objection(const skua_config *config)
{
    if (config->nice != SKUA_NICE_INHERIT && (config->nice < MIN_NICE || config->nice > MAX_NICE))
        return "nice: must be from -20 to 19, or SKUA_NICE_INHERIT";
    if ((unsigned)config->scheduling > SKUA_SCHED_ROUND_ROBIN)
        return "scheduling: is not a skua_scheduling";
    int32_t level = config->realtime_priority;
    bool is_realtime = config->scheduling >= SKUA_SCHED_FIFO;
    if (is_realtime ? level < 1 || level > MAX_REALTIME_PRIORITY : level != 0)
        return "realtime_priority: must be from 1 to 99 with real-time scheduling, and otherwise 0";
    return NULL;
}

static const char *size_objection(const skua_config *config)
{
    if (config->max_threads == 0)
        return "max_threads: must be at least 1";
    size_t core = or_default(config->core_threads, 1);
    size_t max = or_default(config->max_threads, core);
    if (core > SKUA_MAX_THREADS)
        return "core_threads: must be at most 65536";
    if (max > SKUA_MAX_THREADS)
        return "max_threads: must be at most 65536";
    if (max < core)
        return "max_threads: must be at least core_threads";
    if (or_default(config->spare_threads, 0) > SKUA_MAX_THREADS)
        return "spare_threads: must be at most 65536";
    return NULL;
}

static const char *find_objection(const skua_config *config)
{
    const char *objection = size_objection(config);
    if (objection)
        return objection;
    if (config->queue_capacity > PERMITS_MAX_CAPACITY && config->queue_capacity != SKUA_UNBOUNDED)
        return "queue_capacity: must be at most 2^40, or SKUA_UNBOUNDED";
    if (config->spin_ns < 0)
        return "spin_ns: must not be negative";
    if (config->stack_size < MIN_STACK || config->stack_size > MAX_STACK)
        return "stack_size: must be from 64 KiB to 16 GiB";
    if (!config->cpus != (config->cpu_count == 0) || config->cpu_count > SKUA_MAX_THREADS)
        return "cpus: must list from 1 to 65536 CPUs, with cpu_count saying how many";
    objection = keep_alive_objection(config->keep_alive_ns, config->core_timeout);
    objection = objection ? objection : policy_objection(config->policy, &config->hooks);
    objection = objection ? objection : priority_objection(config);
    return objection ? objection : thread_settings_objection(config);
}

static unsigned count_cpus(const skua_config *config)
{
    if (!config->cpus)
        return cpu_count();
    struct affinity listed = affinity_from_list(config->cpus, config->cpu_count);
    return cpu_count_of(affinity_count(&listed));
}

const char *config_resolve(const skua_config *given, enum bad_environment bad_environment,
                           skua_config *config, unsigned *cpus)
{
    *config = (skua_config)SKUA_CONFIG_INIT;
    if (given && (given->size_ == 0 || given->size_ > sizeof *config))
        return "config: must start as SKUA_CONFIG_INIT";
    if (!READ_OVER(config, given) || !IS_UNDERSTOOD(&config->hooks))
        return "config: sets a field from a newer version of Skua than this library";

    config->flags_ = bad_environment == IGNORE_BAD_ENVIRONMENT ? CONFIG_OF_PROCESS : 0;
    if (config->core_threads == SKUA_AUTO) {
        size_t threads = SKUA_AUTO;
        if (!read_environment(&threads) && bad_environment == REFUSE_BAD_ENVIRONMENT)
            return "SKUA_THREADS: must be a whole number from 1 to 65536";
        if (threads != SKUA_AUTO)
            config->core_threads = threads < config->max_threads ? threads : config->max_threads;
    }
    if (config->self_sizing && config->max_threads == SKUA_AUTO)
        return "self_sizing: needs max_threads";
    config->timing |= config->self_sizing;
    config->grow_first |= config->self_sizing;
    if (config->max_threads != SKUA_AUTO)
        config->spare_threads = or_default(config->spare_threads, 0);
    config->max_threads =
        or_default(config->max_threads, config->core_threads > 0 ? config->core_threads : 1);
    config->queue_capacity = or_default(config->queue_capacity, DEFAULT_CAPACITY);
    if (config->spin_ns == (int64_t)SKUA_AUTO) {
        config->spin_ns = DEFAULT_SPIN;
        config->flags_ |= CONFIG_STRETCHES_SPIN;
    }
    config->stack_size = or_default(config->stack_size, DEFAULT_STACK);
    if (!config->name)
        config->name = "skua";
    const char *objection = find_objection(config);
    if (!objection)
        *cpus = count_cpus(config);
    return objection;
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
