#include "uts.h"

/* OpenSSL 3 deprecates SHA1_Init(), but SHA1() looks its algorithm up on every call, and is slow
 * enough to hide the scheduler. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <math.h>
#include <openssl/sha.h>
#include <string.h>

enum {
    MAX_GEOMETRIC_CHILDREN = 100,
    ROOT_PREFIX_BYTES = 16
};

const struct uts_tree uts_small_geometric = {
    .shape = UTS_GEOMETRIC,
    .seed = 19,
    .branching = 4,
    .depth_limit = 5,
    .expected = {3987, 3232, 5},
};

const struct uts_tree uts_t1 = {
    .shape = UTS_GEOMETRIC,
    .seed = 19,
    .branching = 4,
    .depth_limit = 10,
    .expected = {4130071, 3305118, 10},
};

const struct uts_tree uts_small_binomial = {
    .shape = UTS_BINOMIAL,
    .seed = 42,
    .branching = 2000,
    .fertility = 0.1,
    .litter = 8,
    .expected = {9369, 8447, 23},
};

const struct uts_tree uts_t3 = {
    .shape = UTS_BINOMIAL,
    .seed = 42,
    .branching = 2000,
    .fertility = 0.124875,
    .litter = 8,
    .expected = {4112897, 3599034, 1572},
};

const struct uts_tree uts_t3l = {
    .shape = UTS_BINOMIAL,
    .seed = 7,
    .branching = 2000,
    .fertility = 0.200014,
    .litter = 5,
    .expected = {111345631, 89076904, 17844},
};

/* The node whose state is the hash of `prefix` and a big-endian `number`. */
static struct uts_node derive(const unsigned char *prefix, size_t size, uint32_t number,
                              uint32_t depth)
{
    struct uts_node node = {.depth = depth};
    unsigned char message[sizeof node.state + sizeof number];
    memcpy(message, prefix, size);
    for (int shift = 24; shift >= 0; shift -= 8)
        message[size++] = (unsigned char)(number >> shift);

    SHA_CTX hash;
    SHA1_Init(&hash);
    SHA1_Update(&hash, message, size);
    SHA1_Final(node.state, &hash);
    return node;
}

/* The node's random number, in [0, 1). */
static double draw(const struct uts_node *node)
{
    uint32_t bits = 0;
    for (size_t i = sizeof node->state - sizeof bits; i < sizeof node->state; i++)
        bits = bits << 8 | node->state[i];
    return (bits & INT32_MAX) * 0x1p-31;
}

struct uts_node uts_root(const struct uts_tree *tree)
{
    static const unsigned char zeros[ROOT_PREFIX_BYTES];
    return derive(zeros, sizeof zeros, tree->seed, 0);
}

struct uts_node uts_child(const struct uts_node *parent, uint32_t index)
{
    return derive(parent->state, sizeof parent->state, index, parent->depth + 1);
}

uint32_t uts_child_count(const struct uts_tree *tree, const struct uts_node *node)
{
    if (tree->shape == UTS_BINOMIAL) {
        if (node->depth == 0)
            return tree->branching;
        return draw(node) < tree->fertility ? tree->litter : 0;
    }
    if (node->depth >= tree->depth_limit)
        return 0;
    double stop_chance = 1.0 / (1.0 + tree->branching);
    uint32_t children = (uint32_t)(log(1.0 - draw(node)) / log(1.0 - stop_chance));
    return children < MAX_GEOMETRIC_CHILDREN ? children : MAX_GEOMETRIC_CHILDREN;
}

bool uts_is_expected(const struct uts_tree *tree, struct uts_count count)
{
    return count.nodes == tree->expected.nodes && count.leaves == tree->expected.leaves &&
           count.depth == tree->expected.depth;
}
