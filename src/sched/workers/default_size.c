#include "sched/workers/default_size.h"

#include "sched/this_thread.h"
#include "sched/workers/wake.h"

/* A count reads a few files, which takes some tens of microseconds. */
#define COUNT_INTERVAL SECOND

static bool applies(struct default_size *size)
{
    return LOAD(size->next_count, RELAXED) != NEVER;
}

static void fit(struct workers *workers, unsigned cpus)
{
    struct default_size *size = &workers->default_size;
    size_t core = least(cpus, least(size->stated_max, SKUA_MAX_THREADS));
    STORE(workers->cpus, cpus, RELAXED);
    workers_set_sizes(workers, core, size->stated_max == SKUA_AUTO ? core : size->stated_max);
    if (core > LOAD(size->widest, RELAXED))
        STORE(size->widest, core, RELAXED);
}

void default_size_init(struct workers *workers, const skua_config *config, unsigned cpus)
{
    struct default_size *size = &workers->default_size;
    default_size_end(size);
    if (config->core_threads != SKUA_AUTO) {
        STORE(workers->cpus, cpus, RELAXED);
        workers_set_sizes(workers, config->core_threads, config->max_threads);
        return;
    }
    size->stated_max = config->max_threads;
    STORE(size->next_count, coarse_clock_now() + COUNT_INTERVAL, RELAXED);
    fit(workers, cpus);
}

void default_size_end(struct default_size *size)
{
    STORE(size->next_count, NEVER, RELAXED);
    STORE(size->least_answer, SIZE_MAX, RELAXED);
}

static __attribute__((cold)) void count_again(struct sched *sched)
{
    struct workers *workers = &sched->workers;
    unsigned cpus = thread_settings_count_cpus(&workers->settings);
    if (cpus == LOAD(workers->cpus, RELAXED))
        return;
    pthread_mutex_lock(&sched->lock);
    size_t old_core = LOAD(workers->core, RELAXED);
    if (applies(&workers->default_size))
        fit(workers, cpus);
    wake_after_resize(sched, old_core);
}

void default_size_follow(struct sched *sched)
{
    struct default_size *size = &sched->workers.default_size;
    int64_t due = LOAD(size->next_count, RELAXED);
    if (due == NEVER)
        return;
    int64_t now = coarse_clock_now();
    if (now >= due && CAS(size->next_count, due, now + COUNT_INTERVAL, RELAXED))
        count_again(sched);
}

size_t default_size_for_loop(struct sched *sched)
{
    size_t width = sched_width(sched);
    if (width == 1) /* there may be no worker to notice more CPUs, which the next loop will get */
        default_size_follow(sched);
    return least(width, LOAD(sched->workers.default_size.least_answer, RELAXED));
}

size_t default_size_answer(struct sched *sched, size_t cap)
{
    struct default_size *size = &sched->workers.default_size;
    default_size_follow(sched);
    size_t width = sched_width(sched);
    if (!LOAD(size->has_answered, RELAXED))
        STORE(size->has_answered, true, RELAXED);
    if (!applies(size))
        return least(width, cap);
    if (thread_is_inside(sched))
        width = LOAD(size->widest, RELAXED);
    /* An answer that is the cap holds by itself, in every loop that has that cap. */
    if (cap <= width)
        return cap;
    if (width < LOAD(size->least_answer, RELAXED)) {
        pthread_mutex_lock(&sched->lock);
        if (applies(size))
            STORE(size->least_answer, least(width, LOAD(size->least_answer, RELAXED)), RELAXED);
        pthread_mutex_unlock(&sched->lock);
    }
    return width;
}

bool default_size_has_answered(struct sched *sched)
{
    return LOAD(sched->workers.default_size.has_answered, RELAXED);
}
