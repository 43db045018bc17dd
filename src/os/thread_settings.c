#include "os/thread_settings.h"

#include "os/cpu_count.h"
#include "os/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int policies[] = {
    [SKUA_SCHED_NORMAL] = SCHED_OTHER,   [SKUA_SCHED_BATCH] = SCHED_BATCH,
    [SKUA_SCHED_IDLE] = SCHED_IDLE,      [SKUA_SCHED_FIFO] = SCHED_FIFO,
    [SKUA_SCHED_ROUND_ROBIN] = SCHED_RR,
};

/* Only what asks for more than the caller has is tried. Less is never refused, and the caller would
 * have to wait for a thread of a low priority. */
struct trial {
    const skua_config *config;
    bool tries_cpus;
    bool tries_nice;
    bool tries_policy;
    const char *objection;
};

static bool has_all(const struct affinity *affinity, const skua_config *config)
{
    for (size_t i = 0; i < config->cpu_count; i++)
        if (!affinity_has(affinity, config->cpus[i]))
            return false;
    return true;
}

/* The kernel leaves out, in silence, the CPUs that are offline or outside the cpuset. */
static bool adopt_cpus(const skua_config *config)
{
    struct affinity set = affinity_from_list(config->cpus, config->cpu_count);
    affinity_apply(CALLING_THREAD, &set);
    set = affinity_of(CALLING_THREAD);
    return has_all(&set, config);
}

static void *run_trial(void *arg)
{
    struct trial *trial = arg;
    const skua_config *config = trial->config;
    if (trial->tries_cpus && !adopt_cpus(config))
        trial->objection = "cpus: lists a CPU that the process may not run on";
    else if (trial->tries_nice && !priority_adopt_nice(config->nice))
        trial->objection = "nice: is lower than the process may set";
    else if (trial->tries_policy &&
             !priority_adopt_policy(policies[config->scheduling], config->realtime_priority))
        trial->objection = "scheduling: is more than the process may set";
    return NULL;
}

const char *thread_settings_objection(const skua_config *config)
{
    struct trial trial = {.config = config};
    if (config->cpus) {
        struct process_cpus given = process_cpus_read();
        trial.tries_cpus = !has_all(&given.set, config);
    }
    /* A forked child needs pools like its parent's even if it has given up its privileges. */
    bool makes_do = process_generation > 0 && (config->flags_ & CONFIG_OF_PROCESS);
    if (config->nice != SKUA_NICE_INHERIT && !makes_do)
        trial.tries_nice = config->nice < priority_from_caller().nice;
    if (config->scheduling != SKUA_SCHED_INHERIT && !makes_do)
        trial.tries_policy = priority_is_realtime(policies[config->scheduling]) ||
                             priority_from_caller().policy == SCHED_IDLE;

    /* With no thread to try it on, the config has the benefit of the doubt. */
    pthread_t thread;
    if ((trial.tries_cpus || trial.tries_nice || trial.tries_policy) &&
        thread_start(&thread, SERVICE_STACK, run_trial, &trial))
        thread_join(thread);
    return trial.objection;
}

static struct priority priority_under(const skua_config *config)
{
    struct priority priority =
        config->flags_ & CONFIG_OF_PROCESS ? priority_from_main_thread() : priority_from_caller();
    if (config->nice != SKUA_NICE_INHERIT)
        priority.nice = config->nice;
    if (config->scheduling != SKUA_SCHED_INHERIT) {
        priority.policy = policies[config->scheduling];
        priority.realtime_priority = config->realtime_priority;
    }
    return priority;
}

void thread_settings_init(struct thread_settings *settings, const skua_config *config)
{
    memcpy(settings->name, config->name, strnlen(config->name, sizeof settings->name - 1));
    settings->stack_size = config->stack_size;
    settings->open_signals = config->open_signals;
    settings->fp = FP_MODE_STANDARD;
    settings->priority = priority_under(config);
    settings->pin_workers = config->pin_workers;
    placement_init(&settings->placement, config->cpus, config->cpu_count);
}

void thread_settings_destroy(struct thread_settings *settings)
{
    placement_destroy(&settings->placement);
}

unsigned thread_settings_count_cpus(struct thread_settings *settings)
{
    return cpu_count_of(placement_count(&settings->placement));
}

struct launch {
    struct thread_settings *settings;
    struct thread_role role;
    void *(*entry)(void *);
    void *arg;
};

static void take_name(const char *prefix, struct thread_role role)
{
    char number[THREAD_NAME_SIZE / 2];
    if (role.suffix || snprintf(number, sizeof number, "%zu", role.number % 10000000) > 0)
        thread_name_self(prefix, role.suffix ? role.suffix : number);
}

static void *run_with_settings(void *arg)
{
    struct launch launch = *(struct launch *)arg;
    free(arg);
    struct thread_settings *settings = launch.settings;
    bool is_pinned = !launch.role.suffix && settings->pin_workers;
    struct pinned_thread pinned;

    priority_adopt(&settings->priority);
    if (is_pinned)
        placement_pin(&settings->placement, &pinned, launch.role.number);
    else
        placement_adopt(&settings->placement);
    take_name(settings->name, launch.role);
    thread_open_signals(launch.role.is_service ? 0 : settings->open_signals);
    fp_mode_set(settings->fp);

    void *result = launch.entry(launch.arg);
    if (is_pinned)
        placement_unpin(&settings->placement, &pinned);
    return result;
}

bool thread_start_with(pthread_t *thread, struct thread_settings *settings, struct thread_role role,
                       void *(*entry)(void *), void *arg)
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return false;
    *launch = (struct launch){settings, role, entry, arg};
    size_t stack_size = role.is_service ? SERVICE_STACK : settings->stack_size;
    stack_size = stack_size > role.least_stack ? stack_size : role.least_stack;
    if (thread_start(thread, stack_size, run_with_settings, launch))
        return true;
    free(launch);
    return false;
}
