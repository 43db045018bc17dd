/* atomics.h: C11 atomics, spelled so that a model checker can stand in for them.
 *
 * Every access to a word that threads share goes through these, and names its ordering. They use
 * the compiler's builtins because some of those words are declared in headers that C++ reads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE 64

#ifndef ATOMIC
#define ATOMIC(type) type
#define CACHE_ALIGNED __attribute__((aligned(CACHE_LINE)))

#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define ACQ_REL __ATOMIC_ACQ_REL
#define SEQ_CST __ATOMIC_SEQ_CST

#define LOAD(word, order) __atomic_load_n(&(word), order)
#define STORE(word, value, order) __atomic_store_n(&(word), value, order)
#define EXCHANGE(word, value, order) __atomic_exchange_n(&(word), value, order)
#define FETCH_ADD(word, value, order) __atomic_fetch_add(&(word), value, order)
#define FETCH_SUB(word, value, order) __atomic_fetch_sub(&(word), value, order)
#define FETCH_OR(word, value, order) __atomic_fetch_or(&(word), value, order)
#define FETCH_AND(word, value, order) __atomic_fetch_and(&(word), value, order)

/* A strong compare-and-swap. On failure it loads `expected`, with the load half of `order`. */
#define CAS(word, expected, desired, order)                                  \
    __atomic_compare_exchange_n(&(word), &(expected), desired, false, order, \
                                (order) == RELEASE   ? RELAXED               \
                                : (order) == ACQ_REL ? ACQUIRE               \
                                                     : (order))
#endif

/* The order of two 64-bit counters, also across their wrap. */
static inline bool precedes(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b) < 0;
}
