/* team_tree.h: the teams of a context that has many, so that a searcher meets only those that may
 * want help.
 *
 * Each node has a flag for each child, which is set if a flagged leaf may lie below. Whoever clears
 * a flag looks below it once more and puts it back if need be, as with active bits (I5). The owner
 * of the context adds and removes leaves, and empty nodes are freed through RCU.
 */
#pragma once

#include "os/atomics.h"

struct reaper;
struct tree_node;

/* Where a leaf or a node hangs. Constant once it is in the tree. */
struct tree_link {
    struct tree_node *parent;
    unsigned place;
};

/* Empty when zeroed. */
struct team_tree {
    ATOMIC(struct tree_node *) root;
};

/* --- The owner --- */

/* False if memory has run out, or the tree has 2^24 leaves. */
bool tree_add(struct team_tree *tree, struct tree_link *leaf);

/* Readers may go on seeing it until a grace period has passed. True as for tree_unflag(). */
bool tree_remove(struct tree_link *leaf, struct reaper *reaper);

/* No reader may remain. */
void tree_destroy(struct team_tree *tree, void (*free_leaf)(struct tree_link *leaf));

/* --- Any thread, while the leaf is sure to stay --- */

void tree_flag(const struct tree_link *leaf);

/* True if it hid another leaf for a moment. Searchers may have missed that, so wake them. */
bool tree_unflag(const struct tree_link *leaf);

/* --- Any thread, in a read section: the flagged leaves, until NULL --- */

struct tree_link *tree_first(struct team_tree *tree);
struct tree_link *tree_next(const struct tree_link *leaf);
