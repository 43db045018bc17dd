/* run_ahead.c: one loop that spawns ordered tasks faster than they run, each with a new key.
 *
 * The workload keeps nothing for each task, so any growth of the peak memory is the runtime's.
 */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"

#include <stdalign.h>

enum {
    CHAINS = 64,
    TASK_NS = 500,
    QUICK_TASKS = 5003
};

static struct chain {
    alignas(CACHE_LINE) size_t finished;
} chains[CHAINS];

static int extend_chain(void *arg)
{
    size_t task = (uintptr_t)arg;
    struct chain *chain = &chains[task % CHAINS];
    if (chain->finished != task / CHAINS)
        fail("task %zu ran after %zu others of its chain", task, chain->finished);
    grain_leaf(GRAIN_STEPS(TASK_NS), task);
    chain->finished++;
    return 0;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    size_t count = trial->quick ? QUICK_TASKS : *(const size_t *)params;
    struct stopwatch started = stopwatch_start();
    contestant->run_ahead(extend_chain, count, CHAINS);
    struct sample sample = stopwatch_stop(started);
    sample.value = (double)sample.wall_ns / (double)count;

    size_t finished = 0;
    for (size_t i = 0; i < CHAINS; i++)
        finished += chains[i].finished;
    if (finished != count)
        fail("%zu of %zu tasks ran", finished, count);
    return sample;
}

static bool runs_ahead(const struct contestant *contestant)
{
    return contestant->run_ahead != NULL;
}

static const struct method task_time = {
    .unit = "ns a task", .suits = runs_ahead, .measure = measure};

const struct workload run_ahead_workloads[] = {
    {"ordered-1e5", FAMILY_RUN_AHEAD, "100,000 ordered tasks from one loop", &task_time,
     &(const size_t){100000}},
    {"ordered-1e7", FAMILY_RUN_AHEAD, "10,000,000 ordered tasks from one loop", &task_time,
     &(const size_t){10000000}},
    {0},
};
