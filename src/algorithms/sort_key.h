/* sort_key.h: keys, and the unsigned words that are in the same order. */
#pragma once

#include "os/inlining.h"

#include <skua/sort.h>
#include <string.h>

/* A key's word is its bits, with `if_negative` flipped where its top bit is set, plus `bias`. Each
 * word stands for one key, so equal numbers cannot be told apart, and any sort of them is stable.
 */
struct sort_key {
    size_t offset;
    size_t width; /* 4 or 8 bytes */
    uint64_t if_negative;
    uint64_t bias;
};

/* The least and the greatest of some words. */
struct bounds {
    uint64_t low;
    uint64_t high;
};

#define NO_BOUNDS ((struct bounds){UINT64_MAX, 0})

/* False if the type is unknown. */
static inline bool sort_key_init(struct sort_key *key, skua_key_type type, size_t offset)
{
    /* Adding the sign bit puts negative numbers first. A float's bias is less by the number of
     * negative NaNs, which wraps those round from the front to the very end. */
    static const struct sort_key keys[] = {
        [SKUA_KEY_U32] = {0, 4, 0, 0},
        [SKUA_KEY_I32] = {0, 4, 0, UINT64_C(1) << 31},
        [SKUA_KEY_F32] = {0, 4, INT32_MAX, (UINT64_C(1) << 31) - ((UINT64_C(1) << 23) - 1)},
        [SKUA_KEY_U64] = {0, 8, 0, 0},
        [SKUA_KEY_I64] = {0, 8, 0, UINT64_C(1) << 63},
        [SKUA_KEY_F64] = {0, 8, INT64_MAX, (UINT64_C(1) << 63) - ((UINT64_C(1) << 52) - 1)},
    };
    if ((size_t)type >= sizeof keys / sizeof *keys)
        return false;
    *key = keys[type];
    key->offset = offset;
    return true;
}

static ALWAYS_INLINED uint64_t word_load(const char *from, size_t width)
{
    uint32_t narrow;
    uint64_t wide;
    if (width == 4)
        return memcpy(&narrow, from, 4), narrow;
    return memcpy(&wide, from, 8), wide;
}

static ALWAYS_INLINED void word_store(char *to, uint64_t word, size_t width)
{
    if (width == 4)
        memcpy(to, &(uint32_t){(uint32_t)word}, 4);
    else
        memcpy(to, &word, 8);
}

static ALWAYS_INLINED uint64_t flip_if_negative(struct sort_key key, uint64_t bits)
{
    return bits ^ (key.if_negative & -(bits >> (8 * key.width - 1) & 1));
}

static ALWAYS_INLINED uint64_t word_of(struct sort_key key, const char *element)
{
    uint64_t word = flip_if_negative(key, word_load(element + key.offset, key.width)) + key.bias;
    return key.width == 4 ? (uint32_t)word : word;
}

/* Return call(key, size, ...), compiled with constants for the width and the usual sizes. */
#define FOR_LAYOUT(call, key, size, ...)                                            \
    ((key).width == 4 ? (size) == 8 ? call(key_of_width(key, 4), 8, __VA_ARGS__)    \
                                    : call(key_of_width(key, 4), size, __VA_ARGS__) \
     : (size) == 16 ? call(key_of_width(key, 8), 16, __VA_ARGS__)                   \
                      : call(key_of_width(key, 8), size, __VA_ARGS__))

static ALWAYS_INLINED struct sort_key key_of_width(struct sort_key key, size_t width)
{
    key.width = width;
    return key;
}

static ALWAYS_INLINED struct bounds bounds_join(struct bounds a, struct bounds b)
{
    return (struct bounds){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static ALWAYS_INLINED struct bounds bounds_with(struct bounds bounds, uint64_t word)
{
    return bounds_join(bounds, (struct bounds){word, word});
}

static ALWAYS_INLINED unsigned bits_in(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Whether a word is so near the bottom of `bounds` that, if it is a usual one, log_scale() would
 * spread such words better than their leading bits do. */
static inline bool is_near_bottom(struct bounds bounds, uint64_t word)
{
    return word - bounds.low < (bounds.high - bounds.low) / 16;
}

#define EXPONENT_BITS 6

/* Like the bits of a float: it never falls as `value` rises, and has at most EXPONENT_BITS more
 * bits than `precision`, which is at least 1. */
static ALWAYS_INLINED uint64_t log_scale(uint64_t value, unsigned precision)
{
    unsigned exponent = 63 - (unsigned)__builtin_clzll(value >> precision | 1);
    return ((uint64_t)exponent << precision) + (value >> exponent);
}
