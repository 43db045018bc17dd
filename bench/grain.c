/* grain.c: the smallest task worth spawning. It prints the speed-up over plain calls, by task size,
 * for the leaves of a deep recursion and for one join on its own. */
#include "harness/support.h"
#include "harness/timing.h"

#include <skua.h>
#include <stdio.h>

enum {
    ROUNDS = 7,
    DEEP = 14,
    STEPS_PER_ROUND = 1 << 24,
    MOST_STEPS = 1 << 13
};

struct tree {
    int depth;
    unsigned steps; /* in each leaf */
    bool forks;
    uint64_t value;
};

static void compute(void *arg)
{
    struct tree *tree = arg;
    if (tree->depth == 0) {
        uint64_t value = tree->value;
        for (unsigned step = 0; step < tree->steps; step++)
            value = value * UINT64_C(6364136223846793005) + 1;
        tree->value = value;
        return;
    }
    struct tree left = {tree->depth - 1, tree->steps, tree->forks, tree->value * 2};
    struct tree right = {tree->depth - 1, tree->steps, tree->forks, tree->value * 2 + 1};
    if (tree->forks) {
        skua_join(compute, &left, compute, &right);
    } else {
        compute(&left);
        compute(&right);
    }
    tree->value = left.value + right.value;
}

/* Leaves the checksum in `tree->value`. */
static double ns_per_leaf(struct tree *tree)
{
    unsigned repeats = (STEPS_PER_ROUND / (tree->steps + 16) >> tree->depth) + 1;
    int64_t start = now_ns();
    for (unsigned i = 0; i < repeats; i++)
        compute(tree);
    return (double)(now_ns() - start) / (double)((uint64_t)repeats << tree->depth);
}

static double speed_up(int depth, unsigned steps, double *leaf_ns)
{
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        struct tree plain = {depth, steps, false, 1};
        struct tree forked = {depth, steps, true, 1};
        *leaf_ns = ns_per_leaf(&plain);
        ratios[round] = *leaf_ns / ns_per_leaf(&forked);
        if (plain.value != forked.value)
            fail("the forked recursion gave another result");
    }
    return sort_for_median(ratios, ROUNDS);
}

static void sweep(void *unused)
{
    (void)unused;
    printf("%10s %16s %16s\n", "task, ns", "in a recursion", "one join alone");
    for (unsigned steps = 2; steps <= MOST_STEPS; steps *= 4) {
        double leaf_ns;
        double alone = speed_up(1, steps, &leaf_ns);
        double deep = speed_up(DEEP, steps, &leaf_ns);
        printf("%10.0f %16.2f %16.2f\n", leaf_ns, deep, alone);
    }
}

int main(void)
{
    skua_run(NULL, sweep, NULL);
    return 0;
}
