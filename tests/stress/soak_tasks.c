#include "soak.h"

#include "support/check.h"
#include "support/sizes.h"
#include "uts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    GROUP_DEPTH = 10,
    LOOP_ITEMS = 64,
    WIDEST_LITTER = 8,
    DEEP_STACK_BYTES = 64 << 20
};

/* --- Full binary trees --- */

struct tree {
    unsigned depth;
    uint64_t spawns; /* added to, so that a task that runs twice shows */
};

static uint64_t spawns_in_tree(unsigned depth)
{
    return (UINT64_C(1) << depth) - 1;
}

static void grow_tree(void *arg)
{
    struct tree *tree = arg;
    if (tree->depth == 0)
        return;
    struct tree left = {tree->depth - 1, 0};
    struct tree right = left;
    skua_join(grow_tree, &left, grow_tree, &right);
    tree->spawns += 1 + left.spawns + right.spawns;
}

static void grow_forest(size_t begin, size_t end, void *trees)
{
    for (size_t i = begin; i < end; i++)
        grow_tree((struct tree *)trees + i);
}

static uint64_t run_forest(skua_pool *pool, struct rng *rng)
{
    struct tree trees[LOOP_ITEMS];
    for (size_t i = 0; i < LOOP_ITEMS; i++)
        trees[i] = (struct tree){(unsigned)rng_below(rng, test_size(14, 20)), 0};
    skua_for(pool, 0, LOOP_ITEMS, grow_forest, trees);

    uint64_t spawns = 0;
    for (size_t i = 0; i < LOOP_ITEMS; i++) {
        CHECK(trees[i].spawns == spawns_in_tree(trees[i].depth));
        spawns += trees[i].spawns;
    }
    return spawns;
}

/* --- A group whose tasks spawn into it --- */

struct member {
    skua_group *group;
    atomic_uint *runs;
    unsigned depth;
};

static int run_member(void *arg)
{
    struct member child = *(struct member *)arg;
    atomic_fetch_add_explicit(child.runs, 1, memory_order_relaxed);
    if (--child.depth > 0) {
        skua_group_spawn(child.group, run_member, &child, sizeof child);
        skua_group_spawn(child.group, run_member, &child, sizeof child);
    }
    return 0;
}

static uint64_t run_group(skua_pool *pool)
{
    atomic_uint runs = 0;
    struct member root = {.runs = &runs, .depth = GROUP_DEPTH};
    CHECK(skua_group_create(&root.group, pool, NULL) == SKUA_OK);
    skua_group_spawn(root.group, run_member, &root, sizeof root);
    CHECK(skua_group_wait(root.group, NULL) == SKUA_OK);
    skua_group_destroy(root.group);
    CHECK(runs == spawns_in_tree(GROUP_DEPTH));
    return runs;
}

uint64_t soak_tasks(skua_pool *pool, struct rng *rng)
{
    return run_forest(pool, rng) + run_group(pool);
}

/* --- The deep tree --- */

struct search {
    const struct uts_tree *tree;
    struct uts_node node;
    struct uts_count count;
    skua_task task;
};

static void search_subtree(void *arg)
{
    struct search *parent = arg;
    uint32_t litter = uts_child_count(parent->tree, &parent->node);
    parent->count = uts_count_one(&parent->node, litter);

    struct search few[WIDEST_LITTER];
    struct search *children = litter <= WIDEST_LITTER ? few : calloc(litter, sizeof *children);
    CHECK(children);
    for (uint32_t i = 0; i < litter; i++) {
        children[i].tree = parent->tree;
        children[i].node = uts_child(&parent->node, i);
        skua_spawn(&children[i].task, search_subtree, &children[i]);
    }
    for (uint32_t i = litter; i-- > 0;) {
        skua_sync(&children[i].task);
        uts_add(&parent->count, children[i].count);
    }
    if (children != few)
        free(children);
}

static void *search_in_a_deep_pool(void *root)
{
    skua_config config = skua_config_fixed(4);
    config.stack_size = DEEP_STACK_BYTES;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    skua_run(pool, search_subtree, root);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    return NULL;
}

uint64_t soak_deep_tree(void)
{
    const struct uts_tree *tree = test_size(false, true) ? &uts_t3l : &uts_small_binomial;
    struct search root = {.tree = tree, .node = uts_root(tree)};

    /* The caller works too, so it needs a stack like the workers'. */
    pthread_attr_t attributes;
    pthread_t caller;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, DEEP_STACK_BYTES) == 0);
    CHECK(pthread_create(&caller, &attributes, search_in_a_deep_pool, &root) == 0);
    CHECK(pthread_join(caller, NULL) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);

    CHECK(uts_is_expected(tree, root.count));
    return root.count.nodes;
}
