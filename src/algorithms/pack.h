/* pack.h: gather the marked elements of an array, on one thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct marked {
    const char *elements;
    const bool *marks;
    size_t count;
    size_t size;
};

/* How many of the marks are true. */
size_t pack_count(const bool *marks, size_t count);

/* Copy the elements whose mark is `wanted` to `out`, from its element `first` on. Nothing beyond
 * the last of them is written. They may move towards the front of their own array. Returns their
 * count. */
size_t pack(struct marked from, bool wanted, char *out, size_t first);
