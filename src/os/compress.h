/* compress.h: the processor's own instruction for gathering marked elements. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Copy to `out` the elements whose mark is `wanted`, and write nothing else. False, with nothing
 * done, if this processor has no instruction for elements of that size. */
bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out);
