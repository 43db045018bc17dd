// skua_lambdas.cpp: skua.hpp on the default pool. JOINS chooses the recursions, or else the rest.
extern "C" {
#include "harness/support.h"
#include "workloads/kernels.h"
}

#define WAY FROM_OUTSIDE
#include "contestants/skua_pool.h"

#include <skua.hpp>

#if JOINS

static long fib(int n)
{
    if (n < 2)
        return n;
    auto [b, a] = skua::join([=] { return fib(n - 2); }, [=] { return fib(n - 1); });
    return a + b;
}

static long tree_sum(const struct tree_node *node)
{
    if (!node->right)
        return node->value + (node->left ? tree_sum(node->left) : 0);
    auto [left, right] =
        skua::join([=] { return tree_sum(node->left); }, [=] { return tree_sum(node->right); });
    return node->value + left + right;
}

struct contestant this_contestant(void)
{
    struct contestant skua = with_pool();
    skua.fib = fib;
    skua.tree_sum = tree_sum;
    return skua;
}

#else

static void loop(size_t count, range_fn *body, void *arg)
{
    skua::parallel_for(0, count, [=](size_t begin, size_t end) { body(begin, end, arg); });
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    return skua::reduce(0, count, uint32_t{0}, [=](size_t begin, size_t end, uint32_t sum) {
        return add_items(begin, end, in, sum);
    });
}

static void group(job_fn *task, uint32_t *items, size_t count)
{
    skua::group tasks;
    for (size_t i = 0; i < count; i++)
        tasks.spawn([=] { task(&items[i]); });
    tasks.wait();
}

struct contestant this_contestant(void)
{
    struct contestant skua = with_pool();
    skua.loop = loop;
    skua.reduce = reduce;
    skua.group = group;
    return skua;
}

#endif
