/* regions.c: parallel regions and their barriers. */
#include "harness.h"

#include <omp.h>

enum {
    MOST_THREADS = 64,
    ROUNDS = 200
};

static void each_member_runs_once(void)
{
    for (int size = 1; size <= 9; size++) {
        int runs[MOST_THREADS] = {0};
#pragma omp parallel num_threads(size)
        {
            CHECK(omp_get_num_threads() == size);
            runs[omp_get_thread_num()]++;
        }
        for (int i = 0; i < MOST_THREADS; i++)
            CHECK(runs[i] == (i < size));
    }
}

static void barrier_publishes_all_writes(void)
{
    int reached[MOST_THREADS] = {0};
#pragma omp parallel
    for (int round = 1; round <= ROUNDS; round++) {
        CHECK(omp_get_num_threads() <= MOST_THREADS);
        reached[omp_get_thread_num()] = round;
#pragma omp barrier
        for (int i = 0; i < omp_get_num_threads(); i++)
            CHECK(reached[i] == round);
#pragma omp barrier
    }
}

int main(void)
{
    RUN(each_member_runs_once);
    RUN(barrier_publishes_all_writes);
}
