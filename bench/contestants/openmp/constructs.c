/* constructs.c: what a region, a barrier and an item of a dynamic loop cost. */
#include "contestants/openmp/constructs.h"

#include "harness/support.h"

#include <stdalign.h>
#include <stdlib.h>

/* Declared here, as clang has <omp.h> only with LLVM's runtime. */
int omp_get_thread_num(void);

enum {
    BARRIERS_IN_A_REGION = 200,
    ITEMS = 100000,
    QUICK_DIVISOR = 50
};

struct tally {
    alignas(CACHE_LINE) uint64_t count;
};

/* Each step must add `repeats` to each thread's tally. */
struct steps {
    unsigned threads;
    unsigned repeats;
    struct tally *tallies;
    uint64_t taken;
};

/* GCC would remove a region that was quite empty. */
static void region(void *arg)
{
    struct steps *steps = arg;
    struct tally *tallies = steps->tallies;
#pragma omp parallel num_threads(steps->threads) default(none) firstprivate(tallies)
    tallies[omp_get_thread_num()].count++;
    steps->taken++;
}

static void barriers(void *arg)
{
    struct steps *steps = arg;
    struct tally *tallies = steps->tallies;
    unsigned repeats = steps->repeats;
#pragma omp parallel num_threads(steps->threads) default(none) firstprivate(tallies, repeats)
    for (unsigned i = 0; i < repeats; i++) {
        tallies[omp_get_thread_num()].count++;
#pragma omp barrier
    }
    steps->taken++;
}

static struct sample time_tallies(const struct trial *trial, task_fn *step, unsigned repeats)
{
    struct steps steps = {trial->threads, repeats, allocate(trial->threads, sizeof(struct tally)),
                          0};
    step(&steps); /* starts the threads */
    struct sample sample = time_steps(trial, step, &steps, repeats);
    for (unsigned i = 0; i < steps.threads; i++)
        if (steps.tallies[i].count != steps.taken * repeats)
            fail("thread %u did not take part in every region once", i);
    free(steps.tallies);
    return sample;
}

static struct sample measure_regions(const struct contestant *contestant, const struct trial *trial,
                                     const void *params)
{
    (void)contestant, (void)params;
    return time_tallies(trial, region, 1);
}

static struct sample measure_barriers(const struct contestant *contestant,
                                      const struct trial *trial, const void *params)
{
    (void)contestant, (void)params;
    return time_tallies(trial, barriers,
                        trial->quick ? BARRIERS_IN_A_REGION / QUICK_DIVISOR : BARRIERS_IN_A_REGION);
}

struct items {
    unsigned threads;
    long count;
};

/* The items write nothing, or a runtime that deals them in turn would pay for false sharing too. */
static void dynamic_loop(void *arg)
{
    const struct items *items = arg;
    long count = items->count;
    long sum = 0;
#pragma omp parallel for num_threads(items->threads) schedule(dynamic) default(none) \
    firstprivate(count) reduction(+ : sum)
    for (long i = 1; i <= count; i++)
        sum += i * i;
    if (sum != count * (count + 1) * (2 * count + 1) / 6)
        fail("the loop did not visit each item once");
}

static struct sample measure_items(const struct contestant *contestant, const struct trial *trial,
                                   const void *params)
{
    (void)contestant, (void)params;
    struct items items = {trial->threads, ITEMS / (trial->quick ? QUICK_DIVISOR : 1)};
    return time_steps(trial, dynamic_loop, &items, items.count);
}

static const struct method region_time = {.unit = "ns", .measure = measure_regions};
static const struct method barrier_time = {.unit = "ns", .measure = measure_barriers};
static const struct method item_time = {.unit = "ns an item", .measure = measure_items};

const struct workload construct_workloads[] = {
    {"region", FAMILY_OPENMP, "an empty parallel region", &region_time, NULL},
    {"barrier", FAMILY_OPENMP, "a barrier", &barrier_time, NULL},
    {"dynamic-items", FAMILY_OPENMP, "schedule(dynamic) on 100,000 tiny items", &item_time, NULL},
    {0},
};
