/* advice.c: whether a pool's advice is right, and whether a self-sizing pool follows it. */
#include "contestants/lab/lab.h"

#include <math.h>
#include <stdatomic.h>

struct wrong_size {
    bool job_waits;
    double times_formula;
};

static struct sample advise(const struct contestant *contestant, const struct trial *trial,
                            const void *params)
{
    (void)contestant, (void)trial;
    const struct wrong_size *wrong = params;
    struct job_shape job = {wrong->job_waits ? blocking_job.wait_ns : 0, blocking_job.compute_ns};
    double formula = (double)formula_size(job);
    skua_config config = sized((size_t)ceil(wrong->times_formula * formula));
    config.timing = true;
    skua_pool *pool = open_pool(config);
    do
        saturate(pool, perform, &job, scaled(SECOND));
    while (skua_pool_stats(pool).sampled.jobs == 0);
    skua_advice advice;
    require_ok(skua_pool_advise(pool, 1, 0, &advice));
    close_pool(pool);
    note_figure("threads", (double)config.core_threads);
    note_figure("advised", (double)advice.threads);
    return (struct sample){.value = 100 * fabs((double)advice.threads / formula - 1)};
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

/* The seconds until the pool stays above 90% of `best`; one step too many if it never does. */
static double follow(skua_pool *pool, void *current, double best)
{
    enum {
        HALF_SECONDS = 10
    };
    double reached = 0.5;
    for (int half = 1; half <= HALF_SECONDS; half++)
        if (saturate(pool, perform_current, current, scaled(SECOND / 2)) < 0.9 * best)
            reached = (half + 1) / 2.0;
    return reached;
}

static struct sample size_itself(const struct contestant *contestant, const struct trial *trial,
                                 const void *params)
{
    (void)contestant, (void)trial, (void)params;
    struct job_shape computation = {0, blocking_job.compute_ns};
    double best_blocking = best_fixed(blocking_job, scaled(SECOND));
    double best_computing = best_fixed(computation, scaled(SECOND));

    skua_config config = skua_config_io(10 * formula_size(blocking_job));
    config.self_sizing = true;
    skua_pool *pool = open_pool(config);
    _Atomic(struct job_shape *) current = &blocking_job;
    struct sample sample = {.value = follow(pool, (void *)&current, best_blocking)};
    note_figure("threads", (double)skua_pool_stats(pool).thread_limit);
    atomic_store(&current, &computation);
    note_figure("s once jobs only compute", follow(pool, (void *)&current, best_computing));
    note_figure("threads then", (double)skua_pool_stats(pool).thread_limit);
    close_pool(pool);
    return sample;
}

static const struct method error = {.unit = "% off the formula", .measure = advise};
static const struct method settling = {.unit = "s", .measure = size_itself};

const struct workload advice_workloads[] = {
    {"advice-small", FAMILY_SIZING, "the advice of a pool that is ten times too small", &error,
     &(const struct wrong_size){true, 0.09}},
    {"advice-large", FAMILY_SIZING, "the advice of a pool that is four times too large", &error,
     &(const struct wrong_size){true, 4}},
    {"advice-compute", FAMILY_SIZING, "advice on computation, with 32 threads for each CPU", &error,
     &(const struct wrong_size){false, 32}},
    {"self-sizing", FAMILY_SIZING, "until a self-sizing pool reaches 90% of the best fixed size",
     &settling, NULL},
    {0},
};
