/* sharing.c: many callers on one pool, and one caller on two. The value is the wall time over the
 * number of loops or recursions. */
#include "harness/workload.h"
#include "workloads/checked_loop.h"

enum {
    /* A loop is about 50 us of work. */
    ITEMS = 1024,
    ITEM_NS = 50,
    CALLERS = 8,
    LOOPS_PER_CALLER = 50,
    QUICK_LOOPS_PER_CALLER = 2,
    FIB_N = 20,
    FIB_ANSWER = 6765
};

struct caller {
    struct checked_loop loop;
    unsigned passes;
    pthread_t thread;
};

static struct checked_loop short_loop(const struct contestant *contestant)
{
    static const uint32_t steps = GRAIN_STEPS(ITEM_NS);
    return checked_loop_create(contestant, ITEMS, visit_grains, &steps);
}

static void *call_loops(void *arg)
{
    struct caller *caller = arg;
    for (unsigned i = 0; i < caller->passes; i++)
        checked_loop_pass(&caller->loop);
    return NULL;
}

static void run_callers(void *arg)
{
    struct caller *callers = arg;
    for (size_t i = 0; i < CALLERS; i++)
        callers[i].thread = start_thread(call_loops, &callers[i]);
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(callers[i].thread, NULL);
}

static struct sample measure_callers(const struct contestant *contestant, const struct trial *trial,
                                     const void *params)
{
    (void)params;
    unsigned passes = trial->quick ? QUICK_LOOPS_PER_CALLER : LOOPS_PER_CALLER;
    struct caller callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        callers[i] = (struct caller){.loop = short_loop(contestant), .passes = passes};
    struct sample sample = time_steps(trial, run_callers, callers, MICROSECOND * CALLERS * passes);
    for (size_t i = 0; i < CALLERS; i++)
        checked_loop_finish(&callers[i].loop);
    return sample;
}

struct turns {
    const struct contestant *contestant;
    task_fn *work;
    void *arg;
};

static void use_each_pool(void *arg)
{
    const struct turns *turns = arg;
    for (int pool = 0; pool < 2; pool++) {
        turns->work(turns->arg);
        turns->contestant->next_pool();
    }
}

static struct sample time_turns(const struct trial *trial, struct turns turns)
{
    return time_steps(trial, use_each_pool, &turns, 2 * MICROSECOND);
}

static struct sample measure_loop_turns(const struct contestant *contestant,
                                        const struct trial *trial, const void *params)
{
    (void)params;
    struct checked_loop loop = short_loop(contestant);
    struct sample sample = time_turns(trial, (struct turns){contestant, checked_loop_pass, &loop});
    checked_loop_finish(&loop);
    return sample;
}

static void solve_fib(void *arg)
{
    const struct forks *forks = arg;
    check_fib(forks->contestant, FIB_N, FIB_ANSWER);
}

static struct sample measure_tree_turns(const struct contestant *contestant,
                                        const struct trial *trial, const void *params)
{
    (void)params;
    struct forks forks = {contestant, solve_fib, &forks};
    return time_turns(trial, (struct turns){contestant, run_forks, &forks});
}

static bool shares_loops(const struct contestant *contestant)
{
    return contestant->loop && contestant->callers_share_loops;
}

static bool loops_on_two_pools(const struct contestant *contestant)
{
    return contestant->loop && contestant->next_pool;
}

static bool forks_on_two_pools(const struct contestant *contestant)
{
    return contestant->fib && contestant->next_pool;
}

static const struct method callers_time = {
    .unit = "us", .min_threads = 2, .suits = shares_loops, .measure = measure_callers};
static const struct method loop_turn_time = {
    .unit = "us", .suits = loops_on_two_pools, .measure = measure_loop_turns};
static const struct method tree_turn_time = {
    .unit = "us", .suits = forks_on_two_pools, .measure = measure_tree_turns};

const struct workload sharing_workloads[] = {
    {"callers-8", FAMILY_MIXED, "loops of 50 us from 8 outside threads at once", &callers_time,
     NULL},
    {"two-pools-loop", FAMILY_MIXED, "a loop of 50 us on each of two pools in turn",
     &loop_turn_time, NULL},
    {"two-pools-tree", FAMILY_MIXED, "fib(20) on each of two pools in turn", &tree_turn_time, NULL},
    {0},
};
