/* sizing.c: the formula, Little's law, and advice from measurements. Arithmetic only. */
#include "os/clock.h"

#include <math.h>
#include <skua/sizing.h>

static bool is_positive(double number)
{
    return isfinite(number) && number > 0;
}

static bool is_positive_or_zero(double number)
{
    return isfinite(number) && number >= 0;
}

const char *skua_workload_error(const skua_workload *workload)
{
    if (!workload)
        return "workload: must not be NULL";
    if (!is_positive(workload->cores))
        return "cores: must be a finite number above 0";
    if (!is_positive(workload->utilisation) || workload->utilisation > 1)
        return "utilisation: must be above 0 and at most 1";
    if (!is_positive_or_zero(workload->wait))
        return "wait: must be a finite number, and not negative";
    if (!is_positive(workload->compute))
        return "compute: must be a finite number above 0";
    return NULL;
}

static size_t apply_formula(skua_workload workload)
{
    double exact = workload.cores * workload.utilisation * (1 + workload.wait / workload.compute);
    /* To the nearest, without the maths library. */
    size_t threads = exact < SKUA_MAX_THREADS ? (size_t)(2 * exact + 1) / 2 : SKUA_MAX_THREADS;
    if (workload.ceiling > 0 && threads > workload.ceiling)
        return workload.ceiling;
    return threads > 0 ? threads : 1;
}

skua_status skua_workload_threads(const skua_workload *workload, size_t *threads)
{
    if (!threads || skua_workload_error(workload))
        return SKUA_INVALID;
    *threads = apply_formula(*workload);
    return SKUA_OK;
}

static skua_little solved(skua_little law)
{
    if (law.in_flight == 0)
        law.in_flight = law.per_second * law.seconds;
    else if (law.per_second == 0)
        law.per_second = law.in_flight / law.seconds;
    else
        law.seconds = law.in_flight / law.per_second;
    return law;
}

const char *skua_little_error(const skua_little *law)
{
    if (!law)
        return "law: must not be NULL";
    if (!is_positive_or_zero(law->in_flight))
        return "in_flight: must be a finite number, and not negative";
    if (!is_positive_or_zero(law->per_second))
        return "per_second: must be a finite number, and not negative";
    if (!is_positive_or_zero(law->seconds))
        return "seconds: must be a finite number, and not negative";
    if ((law->in_flight == 0) + (law->per_second == 0) + (law->seconds == 0) != 1)
        return "law: exactly one term must be 0, the one to solve for";
    skua_little whole = solved(*law);
    if (!is_positive(whole.in_flight) || !is_positive(whole.per_second) ||
        !is_positive(whole.seconds))
        return "law: the result is beyond the range of a double";
    return NULL;
}

skua_status skua_little_solve(skua_little *law)
{
    if (skua_little_error(law))
        return SKUA_INVALID;
    *law = solved(*law);
    return SKUA_OK;
}

static skua_basis basis_of(skua_workload workload)
{
    skua_workload unlimited = workload;
    unlimited.ceiling = 0;
    if (apply_formula(unlimited) > apply_formula(workload))
        return SKUA_CEILING_BOUND;
    unlimited.wait = 0;
    return apply_formula(unlimited) < apply_formula(workload) ? SKUA_WAIT_BOUND
                                                              : SKUA_COMPUTE_BOUND;
}

static skua_advice advise(const skua_stats *now, const skua_usage *since, double utilisation,
                          size_t ceiling)
{
    static const char *const reasons[] = {
        [SKUA_COMPUTE_BOUND] = "the jobs compute, so more threads would only wait for a CPU",
        [SKUA_WAIT_BOUND] = "the jobs block, and this many threads keep the CPUs busy meanwhile",
        [SKUA_CEILING_BOUND] = "more threads would serve more jobs, but for the ceiling",
    };
    if (now->sampled.jobs <= since->jobs)
        return (skua_advice){.reason = "sampled: no job has been, which takes skua_config.timing"};
    double jobs = (double)(now->sampled.jobs - since->jobs);
    skua_workload workload = {
        .cores = (double)now->cpus,
        .utilisation = utilisation,
        .wait = ((double)now->sampled.blocked_ns - (double)since->blocked_ns) / jobs,
        .compute = ((double)now->sampled.compute_ns - (double)since->compute_ns) / jobs,
        .ceiling = ceiling,
    };
    const char *objection = skua_workload_error(&workload);
    if (objection)
        return (skua_advice){.reason = objection};

    size_t threads = apply_formula(workload);
    double by_threads = (double)threads / (workload.wait + workload.compute);
    double by_cores = workload.cores / workload.compute;
    skua_basis basis = basis_of(workload);
    return (skua_advice){
        .threads = threads,
        .jobs_per_second = (by_threads < by_cores ? by_threads : by_cores) * SECOND,
        .wait_ns = (int64_t)workload.wait,
        .compute_ns = (int64_t)workload.compute,
        .reason = reasons[basis],
        .basis = basis,
    };
}

skua_status skua_advise(const skua_stats *now, const skua_stats *since, double utilisation,
                        size_t ceiling, skua_advice *advice)
{
    if (!advice)
        return SKUA_INVALID;
    *advice = now ? advise(now, since ? &since->sampled : &(skua_usage){0}, utilisation, ceiling)
                  : (skua_advice){.reason = "now: must not be NULL"};
    return advice->basis == SKUA_UNMEASURED ? SKUA_INVALID : SKUA_OK;
}
