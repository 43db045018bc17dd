#include "os/thread_settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct launch {
    struct thread_settings *settings;
    struct thread_role role;
    void *(*entry)(void *);
    void *arg;
};

void thread_settings_init(struct thread_settings *settings, const skua_config *config)
{
    memcpy(settings->name, config->name, strnlen(config->name, sizeof settings->name - 1));
    settings->stack_size = config->stack_size;
    settings->open_signals = config->open_signals;
    settings->fp = FP_MODE_STANDARD;
    settings->cpus = affinity_of_caller();
    if (config->cpus)
        affinity_narrow(&settings->cpus, config->cpus, config->cpu_count);
    settings->pin_workers = config->pin_workers;
}

void thread_settings_destroy(struct thread_settings *settings)
{
    affinity_free(&settings->cpus);
}

unsigned thread_settings_count_cpus(struct thread_settings *settings)
{
    return affinity_count(&settings->cpus);
}

static void take_name(const char *prefix, struct thread_role role)
{
    char number[THREAD_NAME_SIZE / 2];
    if (role.service || snprintf(number, sizeof number, "%zu", role.number % 10000000) > 0)
        thread_name_self(prefix, role.service ? role.service : number);
}

static void *run_with_settings(void *arg)
{
    struct launch launch = *(struct launch *)arg;
    free(arg);
    struct thread_settings *settings = launch.settings;
    bool is_worker = !launch.role.service;
    take_name(settings->name, launch.role);
    affinity_adopt(&settings->cpus, is_worker && settings->pin_workers, launch.role.number);
    thread_open_signals(is_worker ? settings->open_signals : 0);
    fp_mode_set(settings->fp);
    return launch.entry(launch.arg);
}

bool thread_start_with(pthread_t *thread, struct thread_settings *settings, struct thread_role role,
                       void *(*entry)(void *), void *arg)
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return false;
    *launch = (struct launch){settings, role, entry, arg};
    size_t stack_size = role.service ? SERVICE_STACK : settings->stack_size;
    if (thread_start(thread, stack_size, run_with_settings, launch))
        return true;
    free(launch);
    return false;
}
