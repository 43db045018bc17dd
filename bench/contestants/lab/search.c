/* search.c: ways to end a search early. Goals lie at even intervals among the leaves of a tree that
 * is far too large to finish, so every thread does the same work until the first finds one. */
#include "contestants/lab/lab.h"

#include <stdatomic.h>

#define FIRST_LEAF (UINT64_C(1) << 48) /* the children of node n are 2n and 2n + 1 */
#define LEAVES_PER_GOAL (UINT64_C(1) << 23)
#define QUICK_LEAVES_PER_GOAL (UINT64_C(1) << 12)

struct search {
    skua_pool *pool;
    uint64_t mask;
    skua_group *group;
    atomic_uint_least64_t found;
    skua_flag flag;
    _Alignas(128) atomic_bool own_flag;
};

/* In the middle of its interval, so that the order of the children does not matter. */
static bool is_goal(const struct search *search, uint64_t leaf)
{
    return (leaf & search->mask) == search->mask / 2;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): one is a name */
#define DEFINE_SEARCH(name, has_ended, end)                         \
    SKUA_VOID_TASK(name, (struct search *, search)(uint64_t, node)) \
    {                                                               \
        if (has_ended)                                              \
            return;                                                 \
        if (node < FIRST_LEAF) {                                    \
            SKUA_SPAWN(right, name, search, 2 * node + 1);          \
            name(search, 2 * node);                                 \
            SKUA_SYNC(right);                                       \
        } else if (is_goal(search, node)) {                         \
            search->found = node;                                   \
            (void)(end);                                            \
        }                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SEARCH(with_own_flag, atomic_load_explicit(&search->own_flag, memory_order_relaxed),
              search->own_flag = true)
DEFINE_SEARCH(with_flag, skua_flag_is_raised(&search->flag), skua_flag_raise(&search->flag))
DEFINE_SEARCH(with_request, skua_stop_requested(), skua_group_cancel(search->group))

struct step {
    struct search *search;
    uint64_t node;
};

static int recurse_in_group(void *arg)
{
    const struct step *step = arg;
    with_request(step->search, step->node);
    return 0;
}

static int expand_in_group(void *arg)
{
    const struct step *step = arg;
    struct search *search = step->search;
    if (step->node < FIRST_LEAF) {
        for (uint64_t i = 0; i < 2; i++) {
            struct step child = {search, 2 * step->node + i};
            skua_group_spawn(search->group, expand_in_group, &child, sizeof child);
        }
    } else if (is_goal(search, step->node)) {
        search->found = step->node;
        skua_group_cancel(search->group);
    }
    return 0;
}

static void start_group(struct search *search, int (*root)(void *))
{
    require_ok(skua_group_create(&search->group, search->pool, NULL));
    skua_group_spawn(search->group, root, &(struct step){search, 1}, sizeof(struct step));
    if (skua_group_wait(search->group, NULL) != SKUA_CANCELLED)
        fail("the search was not cancelled");
    skua_group_destroy(search->group);
}

static void by_own_flag(void *search)
{
    with_own_flag(search, 1);
}

static void by_flag(void *search)
{
    with_flag(search, 1);
}

static void by_request(void *search)
{
    start_group(search, recurse_in_group);
}

static void by_group(void *search)
{
    start_group(search, expand_in_group);
}

struct attempt {
    skua_pool *pool;
    uint64_t mask;
    task_fn *way;
};

static void search_once(void *arg)
{
    const struct attempt *attempt = arg;
    struct search search = {.pool = attempt->pool, .mask = attempt->mask};
    skua_run(search.pool, attempt->way, &search);
    if (search.found < FIRST_LEAF || !is_goal(&search, search.found))
        fail("the search found no goal");
}

static struct sample time_search(const struct contestant *contestant, const struct trial *trial,
                                 const void *way)
{
    (void)contestant;
    struct attempt attempt = {open_pool(skua_config_fixed(trial->threads)),
                              (trial->quick ? QUICK_LEAVES_PER_GOAL : LEAVES_PER_GOAL) - 1,
                              *(task_fn *const *)way};
    struct sample sample = time_steps(trial, search_once, &attempt, MILLISECOND);
    close_pool(attempt.pool);
    return sample;
}

static const struct method search_time = {.unit = "ms", .measure = time_search};

const struct workload search_workloads[] = {
    {"search-own-flag", FAMILY_SEARCH, "typed tasks that poll an atomic_bool, until one succeeds",
     &search_time, &(task_fn *const){by_own_flag}},
    {"search-flag", FAMILY_SEARCH, "the same, with a skua_flag", &search_time,
     &(task_fn *const){by_flag}},
    {"search-request", FAMILY_SEARCH, "the same, with skua_stop_requested()", &search_time,
     &(task_fn *const){by_request}},
    {"search-group", FAMILY_SEARCH, "the same, with a group's task for each node", &search_time,
     &(task_fn *const){by_group}},
    {0},
};
