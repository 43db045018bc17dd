/* fork_join.c: recursions that spawn at every call. The value is the time of one whole search. */
#include "harness/support.h"
#include "harness/workload.h"

#include <inttypes.h>

/* A recursion, and the check of its result. */
struct recursion {
    task_fn *solve;
    const void *full;
    const void *quick;
};

struct search {
    const struct contestant *contestant;
    task_fn *solve;
    const void *problem;
};

struct known_value {
    int n;
    long answer;
};

static void check(const char *function, const struct known_value *known, long answer)
{
    if (answer != known->answer)
        fail("%s(%d) gave %ld, not %ld", function, known->n, answer, known->answer);
}

static void solve_fib(void *arg)
{
    const struct search *search = arg;
    const struct known_value *known = search->problem;
    check("fib", known, search->contestant->fib(known->n));
}

static void solve_queens(void *arg)
{
    const struct search *search = arg;
    const struct known_value *known = search->problem;
    struct board empty = {.free_columns = (1U << known->n) - 1};
    check("queens", known, search->contestant->queens(empty));
}

static void solve_uts(void *arg)
{
    const struct search *search = arg;
    const struct uts_tree *tree = search->problem;
    struct uts_node root = uts_root(tree);
    struct uts_count count = search->contestant->uts(tree, &root);
    if (!uts_is_expected(tree, count))
        fail("wrong tree: %" PRIu64 " nodes, %" PRIu64 " leaves, depth %" PRIu32, count.nodes,
             count.leaves, count.depth);
}

static void enter_and_solve(void *arg)
{
    const struct search *search = arg;
    search->contestant->enter(search->solve, arg);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct recursion *recursion = params;
    struct search search = {contestant, recursion->solve,
                            trial->quick ? recursion->quick : recursion->full};
    return time_steps(trial, contestant->enter ? enter_and_solve : search.solve, &search,
                      MILLISECOND);
}

static bool forks(const struct contestant *contestant)
{
    return contestant->fib && contestant->queens && contestant->uts;
}

static const struct method search_time = {.unit = "ms", .suits = forks, .measure = measure};

static const struct known_value fib_35 = {35, 9227465};
static const struct known_value fib_18 = {18, 2584};
static const struct known_value queens_12 = {12, 14200};
static const struct known_value queens_8 = {8, 92};

const struct workload fork_join_workloads[] = {
    {"fib", FAMILY_FINE_FORK, "fib(35), a spawn at every call", &search_time,
     &(const struct recursion){solve_fib, &fib_35, &fib_18}},
    {"queens", FAMILY_FINE_FORK, "12 queens, no cut-off", &search_time,
     &(const struct recursion){solve_queens, &queens_12, &queens_8}},
    {"uts-t1", FAMILY_FINE_FORK, "Unbalanced Tree Search, the bushy tree T1", &search_time,
     &(const struct recursion){solve_uts, &uts_t1, &uts_small_geometric}},
    {"uts-t3", FAMILY_FINE_FORK, "Unbalanced Tree Search, the deep tree T3", &search_time,
     &(const struct recursion){solve_uts, &uts_t3, &uts_small_binomial}},
    {0},
};
