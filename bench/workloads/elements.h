/* elements.h: what the sorts of sort_elements.c are given. Each starts with its key. */
#ifndef BENCH_ELEMENTS_H
#define BENCH_ELEMENTS_H

#include <stddef.h>
#include <stdint.h>

enum key_type {
    KEY_U32,
    KEY_U64,
    KEY_F64
};

/* Records are longer than their key, which is a KEY_U64. */
struct elements {
    void *base;
    size_t count;
    size_t size;
    enum key_type key;
};

/* The sizes for which a contestant must compile its sort by a comparison function. */
#define EACH_COMPARED_SIZE(X) X(4) X(8) X(16) X(64) X(72) X(128) X(512)

struct record16 {
    uint64_t key;
    uint64_t value;
};

#endif
