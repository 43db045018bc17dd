/* mixed.c: a batch whose items each block, and then compute in a large buffer. */
#include "sizing/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUFFER_BYTES ((size_t)4 << 20)
#define ITEMS_PER_CPU 100
#define ROUNDS 5

static int fetch(void *job)
{
    sleep_ns(((struct job_shape *)job)->wait_ns);
    return 0;
}

static int digest(void *job)
{
    char *volatile buffer = allocate(BUFFER_BYTES, 1); /* which touches every page */
    compute(((struct job_shape *)job)->compute_ns);
    free(buffer);
    return 0;
}

static int fetch_and_digest(void *job)
{
    return fetch(job) + digest(job);
}

/* With no CPU pool if `cpu_threads` is 0. */
static void run_batch(struct job_shape job, size_t items, size_t threads, size_t cpu_threads)
{
    skua_pool *first = open_pool(skua_config_io(threads));
    skua_pool *second = cpu_threads ? open_pool(sized(cpu_threads)) : NULL;
    for (size_t i = 0; i < items; i++) {
        skua_future *fetched;
        require(skua_submit(first, second ? fetch : fetch_and_digest, &job, &fetched));
        if (second)
            require(
                skua_future_then(fetched, second, &(skua_job){.fn = digest, .arg = &job}, NULL));
        skua_future_release(fetched);
    }
    require(skua_pool_destroy(first));
    require(skua_pool_destroy(second));
}

struct cost {
    double seconds;
    double peak_mib;
};

/* Medians. Each round is a process, which has a peak of its own. */
static struct cost measure(const struct settings *settings, size_t threads, size_t cpu_threads,
                           size_t rounds)
{
    double seconds[ROUNDS];
    double peaks[ROUNDS];
    size_t items = ITEMS_PER_CPU * (size_t)skua_cpu_count() / settings->haste;
    for (size_t round = 0; round < rounds; round++) {
        int64_t start = now_ns();
        pid_t child = fork();
        if (child == 0) {
            run_batch(settings->job, items, threads, cpu_threads);
            _exit(0);
        }
        int status;
        struct rusage usage;
        if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
            fail("a batch did not finish");
        seconds[round] = (double)(now_ns() - start) / SECOND;
        peaks[round] = (double)usage.ru_maxrss / 1024;
    }
    return (struct cost){sort_for_median(seconds, rounds), sort_for_median(peaks, rounds)};
}

static struct cost shown(const char *what, struct cost cost)
{
    printf("  %-40s %6.3f s %7.1f MiB at most\n", what, cost.seconds, cost.peak_mib);
    return cost;
}

void run_mixed(const struct settings *settings)
{
    size_t cpus = skua_cpu_count();
    size_t many = 3 * formula_size(settings->job);
    size_t rounds = settings->haste > 1 ? 1 : ROUNDS;
    struct cost small = shown("one pool, a thread for each CPU", measure(settings, cpus, 0, 1));
    struct cost large = shown("one pool, sized for I/O", measure(settings, many, 0, rounds));
    struct cost both = shown("an I/O pool and a CPU pool", measure(settings, many, cpus, rounds));
    report("two pools' time over the CPU-sized pool's", both.seconds / small.seconds, -INFINITY, 1);
    report("two pools' time over the I/O-sized pool's", both.seconds / large.seconds, -INFINITY, 1);
    report("two pools' memory over the I/O-sized pool's", both.peak_mib / large.peak_mib, -INFINITY,
           1);
}
