/* Every access to the flags is seq_cst. Setting one pairs with a searcher's load, and comes before
 * the look for sleepers; clearing one pairs with the load in tree_flag(), and comes before the
 * second look below. The owner's loads of what only it writes are relaxed. */
#include "sched/teams/team_tree.h"

#include "os/memory.h"
#include "sync/reaper.h"

#ifndef TREE_FAN_OUT
#define TREE_FAN_OUT 64
#define TREE_HEIGHT 4
#endif
#define ALL_PLACES (UINT64_MAX >> (64 - TREE_FAN_OUT))

struct tree_node {
    struct tree_link link; /* first, so that a child is a node or a leaf by its height alone */
    unsigned height;       /* 1 just above the leaves */
    ATOMIC(uint64_t) flags;
    uint64_t used; /* the owner's, as is the next */
    uint64_t full; /* the places that have no room for another leaf */
    struct retired retired;
    ATOMIC(struct tree_link *) children[TREE_FAN_OUT];
};

static uint64_t bit_of(const struct tree_link *link)
{
    return UINT64_C(1) << link->place;
}

static void dispose(struct retired *retired)
{
    free(CONTAINER_OF(retired, struct tree_node, retired));
}

static struct tree_node *make_node(unsigned height)
{
    struct tree_node *node = memory_lines(sizeof *node);
    if (node) {
        node->height = height;
        node->retired.dispose = dispose;
    }
    return node;
}

static void hang(struct tree_link *child, struct tree_node *parent, unsigned place)
{
    *child = (struct tree_link){parent, place};
    parent->used |= bit_of(child);
    /* release: pairs with first_from(), which may have seen the flag of the place's last child. */
    STORE(parent->children[place], child, RELEASE);
}

bool tree_add(struct team_tree *tree, struct tree_link *leaf)
{
    struct tree_node *node = LOAD(tree->root, RELAXED);
    if (!node) {
        node = make_node(TREE_HEIGHT);
        STORE(tree->root, node, SEQ_CST); /* seq_cst: pairs with tree_first(), as the flags do */
    }
    while (node && node->full != ALL_PLACES) {
        unsigned place = (unsigned)__builtin_ctzll(~node->full);
        if (node->height == 1) {
            hang(leaf, node, place);
            const struct tree_link *link = leaf;
            while (link->parent && (link->parent->full |= bit_of(link)) == ALL_PLACES)
                link = &link->parent->link;
            return true;
        }
        struct tree_node *child = (struct tree_node *)LOAD(node->children[place], RELAXED);
        if (!child && (child = make_node(node->height - 1)))
            hang(&child->link, node, place);
        node = child;
    }
    return false;
}

bool tree_remove(struct tree_link *leaf, struct reaper *reaper)
{
    bool hid_another = tree_unflag(leaf);
    bool is_needless = true;
    for (struct tree_link *link = leaf; link->parent;) {
        struct tree_node *node = link->parent;
        node->full &= ~bit_of(link);
        if (is_needless) {
            node->used &= ~bit_of(link);
            /* relaxed: the grace period orders it before the memory is freed. */
            STORE(node->children[link->place], NULL, RELAXED);
            if (link != leaf)
                reaper_add(reaper, &((struct tree_node *)link)->retired, sizeof *node);
            is_needless = node->used == 0;
        }
        link = &node->link;
    }
    return hid_another;
}

static void free_node(struct tree_node *node, void (*free_leaf)(struct tree_link *leaf))
{
    for (uint64_t left = node->used; left; left &= left - 1) {
        struct tree_link *child = LOAD(node->children[__builtin_ctzll(left)], RELAXED);
        if (node->height == 1)
            free_leaf(child);
        else
            free_node((struct tree_node *)child, free_leaf);
    }
    free(node);
}

void tree_destroy(struct team_tree *tree, void (*free_leaf)(struct tree_link *leaf))
{
    struct tree_node *root = LOAD(tree->root, RELAXED);
    if (root)
        free_node(root, free_leaf);
}

void tree_flag(const struct tree_link *leaf)
{
    for (const struct tree_link *link = leaf; link->parent; link = &link->parent->link)
        if (!(LOAD(link->parent->flags, SEQ_CST) & bit_of(link)))
            FETCH_OR(link->parent->flags, bit_of(link), SEQ_CST);
}

bool tree_unflag(const struct tree_link *leaf)
{
    for (const struct tree_link *link = leaf; link->parent; link = &link->parent->link) {
        uint64_t others = FETCH_AND(link->parent->flags, ~bit_of(link), SEQ_CST) & ~bit_of(link);
        if (link != leaf && LOAD(((const struct tree_node *)link)->flags, SEQ_CST) != 0) {
            tree_flag(link);
            return true;
        }
        if (others != 0)
            break;
    }
    return false;
}

/* The first flagged leaf from this place of `node` on, in the whole tree. */
static struct tree_link *first_from(struct tree_node *node, unsigned place)
{
    while (node) {
        uint64_t ahead = place < TREE_FAN_OUT ? LOAD(node->flags, SEQ_CST) >> place : 0;
        if (!ahead) {
            place = node->link.place + 1;
            node = node->link.parent;
            continue;
        }
        place += (unsigned)__builtin_ctzll(ahead);
        /* acquire: pairs with hang(). */
        struct tree_link *child = LOAD(node->children[place], ACQUIRE);
        if (!child) {
            place++;
        } else if (node->height == 1) {
            return child;
        } else {
            node = (struct tree_node *)child;
            place = 0;
        }
    }
    return NULL;
}

struct tree_link *tree_first(struct team_tree *tree)
{
    return first_from(LOAD(tree->root, SEQ_CST), 0);
}

struct tree_link *tree_next(const struct tree_link *leaf)
{
    return first_from(leaf->parent, leaf->place + 1);
}
