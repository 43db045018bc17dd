/* taskloops.c: taskloops, task reductions, and the cancelling of tasks. */
#include "harness.h"

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <string.h>

/* The construct would leave the region. 1 stands for `parallel`. */
_Bool GOMP_cancellation_point(int construct);

#define LENGTH 103

#define COUNT(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)

/* Each iteration notes how many its task has run so far. */
struct cuts {
    int tasks;
    int shortest;
    int longest;
};

static struct cuts cuts_of(int *ranks)
{
    struct cuts cuts = {0, INT_MAX, 0};
    for (int i = 0; i < LENGTH; i++) {
        CHECK(ranks[i] == 1 || (i > 0 && ranks[i] == ranks[i - 1] + 1));
        if (i + 1 < LENGTH && ranks[i + 1] != 1)
            continue;
        cuts.tasks++;
        cuts.shortest = ranks[i] < cuts.shortest ? ranks[i] : cuts.shortest;
        cuts.longest = ranks[i] > cuts.longest ? ranks[i] : cuts.longest;
    }
    memset(ranks, 0, LENGTH * sizeof *ranks);
    return cuts;
}

static void cut_by(int clause)
{
    int ranks[LENGTH] = {0};
    int rank = 0;
#pragma omp taskloop grainsize(clause) firstprivate(rank) shared(ranks)
    for (int i = 0; i < LENGTH; i++)
        ranks[i] += ++rank;
    struct cuts cuts = cuts_of(ranks);
    CHECK(cuts.shortest >= (clause < LENGTH ? clause : LENGTH) && cuts.longest < 2 * clause);

#pragma omp taskloop grainsize(strict : clause) firstprivate(rank) shared(ranks)
    for (long i = 3L * LENGTH; i > 0; i -= 3)
        ranks[LENGTH - i / 3] += ++rank;
    cuts = cuts_of(ranks);
    CHECK(cuts.tasks == (LENGTH - 1) / clause + 1 && cuts.shortest == (LENGTH - 1) % clause + 1);

#pragma omp taskloop num_tasks(clause) nogroup firstprivate(rank) shared(ranks)
    for (unsigned long long i = ULLONG_MAX - LENGTH; i < ULLONG_MAX; i++)
        ranks[i - (ULLONG_MAX - LENGTH)] += ++rank;
#pragma omp taskwait
    cuts = cuts_of(ranks);
    CHECK(cuts.tasks == (clause < LENGTH ? clause : LENGTH) && cuts.longest - cuts.shortest <= 1);
}

static void a_taskloop_is_cut_as_it_asks(void)
{
#pragma omp parallel for
    for (int clause = 1; clause < LENGTH + 10; clause++)
        cut_by(clause);
}

static void a_taskloop_reduces_even_if_it_is_empty(void)
{
#pragma omp parallel for
    for (int length = 0; length < 40; length++) {
        int sum = 1;
        int last = -1;
#pragma omp taskloop reduction(+ : sum) lastprivate(last) if (length % 3)
        for (int i = 0; i < length; i++) {
            sum += i;
            last = i;
        }
        CHECK(sum == 1 + length * (length - 1) / 2 && last == length - 1);
    }
}

/* The inner task is given the address of the outer one's copy. */
static void add_two(long *sum)
{
#pragma omp task in_reduction(+ : sum [0:1])
    {
        sum[0]++;
#pragma omp task in_reduction(+ : sum [0:1])
        sum[0]++;
    }
}

static void tasks_find_the_reduction_of_each_construct(void)
{
    long total = 0;
    long by_loop = 0;
#pragma omp parallel reduction(task, + : total)
    for (int round = 1; round <= 10; round++) {
        long by_group = 0;
#pragma omp taskgroup task_reduction(+ : by_group)
#pragma omp taskgroup
        for (int i = 0; i < 50; i++) {
            add_two(&by_group);
            add_two(&total);
        }
        CHECK(by_group == 100);
#pragma omp for reduction(task, + : by_loop) schedule(dynamic)
        for (int i = 0; i < 50; i++)
            add_two(&by_loop);
        CHECK(by_loop == 100L * round);
#pragma omp barrier
    }
    CHECK(total == 1000L * omp_get_max_threads());
}

static void a_cancelled_taskgroup_discards_its_tasks_and_no_others(void)
{
#pragma omp parallel
    {
        int inside = 0;
        int outside = 0;
#pragma omp taskgroup
        {
#pragma omp taskgroup
            {
#pragma omp task depend(out : inside)
                {
#pragma omp cancel taskgroup
                }
                for (int i = 0; i < 100; i++) {
#pragma omp task depend(in : inside) shared(inside)
                    COUNT(inside);
                }
            }
#pragma omp task shared(outside)
            outside++;
        }
        CHECK(inside == (omp_get_cancellation() ? 0 : 100) && outside == 1);
    }
}

static void a_cancelled_region_discards_its_tasks_and_the_next_is_whole(void)
{
    int count = 0;
    long sum = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            for (int i = 0; i < 10; i++) {
#pragma omp task
                COUNT(count);
            }
#pragma omp cancel parallel
        }
        while (omp_get_cancellation() && !GOMP_cancellation_point(1))
            sched_yield();
#pragma omp for reduction(task, + : sum)
        for (int i = 0; i < 10; i++)
            add_two(&sum);
    }
    CHECK(omp_get_cancellation() ? count == 0 && sum == 0 : count == 10 && sum == 20);
    tasks_find_the_reduction_of_each_construct();
}

int main(void)
{
    RUN(a_taskloop_is_cut_as_it_asks);
    RUN(a_taskloop_reduces_even_if_it_is_empty);
    RUN(tasks_find_the_reduction_of_each_construct);
    RUN(a_cancelled_taskgroup_discards_its_tasks_and_no_others);
    RUN(a_cancelled_region_discards_its_tasks_and_the_next_is_whole);
    return 0;
}
