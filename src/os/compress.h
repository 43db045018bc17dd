/* compress.h: the processor's vector instructions for gathering marked elements. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Output that is not in the caches takes twice as long without this. It may lie beyond the array.
 */
static inline void compress_prefetch(const char *out)
{
    __builtin_prefetch((const void *)((uintptr_t)out + 8192));
}

/* Copy to `out` the `chosen` elements whose mark is `wanted`, and write nothing else. False, with
 * nothing done, if this processor has no instructions for elements of that size. */
bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out, size_t chosen);
