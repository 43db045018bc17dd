/* idle.c: members sleep between rare regions, and keep their threads while they do. */
#include "harness.h"

#include "support/poll.h"

#include <omp.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_THREADS = 64,
    REGIONS = 20,
    PAUSE_US = 2000
};

static int own_number;
#pragma omp threadprivate(own_number)

/* Each member's count of the times that its thread has blocked. A yield does not count. */
static void count_sleeps(long sleeps[MOST_THREADS])
{
#pragma omp parallel
    {
        struct rusage usage;
        CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
        sleeps[omp_get_thread_num()] = usage.ru_nvcsw;
    }
}

/* On a busy machine a member may get no turn in which to fall asleep, so callers try again. */
static bool all_sleep_in_most_pauses(void)
{
    long before[MOST_THREADS];
    long after[MOST_THREADS];
    count_sleeps(before);
    for (int i = 0; i < REGIONS; i++) {
        usleep(PAUSE_US);
        count_sleeps(after);
    }
    for (int i = 1; i < omp_get_max_threads(); i++)
        if (after[i] - before[i] < REGIONS * 3 / 4)
            return false;
    return true;
}

static void members_sleep_between_rare_regions(void)
{
    for (int i = 0; i < 1000; i++) { /* these teach them to spin */
#pragma omp parallel
        own_number = i;
    }
    POLL_UNTIL(all_sleep_in_most_pauses());
}

static void threadprivate_values_outlast_sleep(void)
{
#pragma omp parallel
    own_number = -1 - omp_get_thread_num();
    POLL_UNTIL(all_sleep_in_most_pauses());
#pragma omp parallel
    CHECK(own_number == -1 - omp_get_thread_num());
}

int main(void)
{
    CHECK(omp_get_max_threads() <= MOST_THREADS);
    RUN(members_sleep_between_rare_regions);
    RUN(threadprivate_values_outlast_sleep);
}
