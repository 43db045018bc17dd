/* advice.c: whether a pool's advice is right, and whether a self-sizing pool follows it. */
#include "sizing/lab.h"

#include <math.h>
#include <stdatomic.h>

static skua_advice advice_of(size_t threads, struct job_shape job, int64_t duration)
{
    skua_config config = sized(threads);
    config.timing = true;
    skua_pool *pool = open_pool(config);
    do
        saturate(pool, perform, &job, duration);
    while (skua_pool_stats(pool).sampled.jobs == 0);
    skua_advice advice;
    require(skua_pool_advise(pool, 1, 0, &advice));
    close_pool(pool);
    return advice;
}

void run_advice(const struct settings *settings)
{
    int64_t duration = SECOND / settings->haste;
    struct job_shape job = settings->job;
    struct job_shape pure = {0, job.compute_ns};
    size_t cpus = skua_cpu_count();
    size_t formula = formula_size(job);
    double least = 0.85 * (double)formula;
    double most = 1.15 * (double)formula;
    report("advice of a pool with a thread for each CPU",
           (double)advice_of(cpus, job, duration).threads, least, most);
    report("advice of a pool four times too large",
           (double)advice_of(4 * formula, job, duration).threads, least, most);
    report("advice on pure computation, 32 threads for each CPU",
           (double)advice_of(32 * cpus, pure, duration).threads, (double)cpus, (double)cpus);

    double expected = (double)formula * SECOND / (double)(job.wait_ns + job.compute_ns);
    report("jobs a second at the formula's size", capacity_of(formula, job, 10 * duration),
           0.9 * expected, 1.1 * expected);
}

/* Jobs that are already in the queue turn too. */
static int perform_current(void *current)
{
    return perform(atomic_load((_Atomic(struct job_shape *) *)current));
}

static double best_fixed(struct job_shape job, int64_t duration)
{
    size_t formula = formula_size(job);
    double best = 0;
    for (size_t halves = 2; halves <= 4; halves++)
        best = fmax(best, capacity_of(formula * halves / 2, job, duration));
    return best;
}

static void follow(skua_pool *pool, void *current, double best, int64_t second)
{
    enum {
        HALF_SECONDS = 10
    };
    double reached = INFINITY;
    double rate = 0;
    unsigned changes = 0;
    size_t size = skua_pool_stats(pool).thread_limit;
    for (int half = 1; half <= HALF_SECONDS; half++) {
        rate = saturate(pool, perform_current, current, second / 2);
        reached = rate >= 0.9 * best ? fmin(reached, half / 2.0) : INFINITY;
        size_t next = skua_pool_stats(pool).thread_limit;
        changes += next != size;
        size = next;
    }
    report("  seconds until it stays above 90% of that", reached, -INFINITY, 5);
    report_plain("  jobs a second in the end", rate);
    report_plain("  threads in the end", (double)size);
    report_plain("  changes of size", changes);
}

void run_self_sizing(const struct settings *settings)
{
    int64_t second = SECOND / settings->haste;
    struct job_shape phases[] = {settings->job, {0, settings->job.compute_ns}};
    const char *labels[] = {"jobs that block: the best fixed size's jobs a second",
                            "then computation: the best fixed size's jobs a second"};
    double best[] = {best_fixed(phases[0], second), best_fixed(phases[1], second)};

    skua_config config = skua_config_io(10 * formula_size(settings->job));
    config.self_sizing = true;
    skua_pool *pool = open_pool(config);
    _Atomic(struct job_shape *) current;
    for (size_t i = 0; i < LENGTH(phases); i++) {
        atomic_store(&current, &phases[i]);
        report_plain(labels[i], best[i]);
        follow(pool, (void *)&current, best[i], second);
    }
    close_pool(pool);
}
