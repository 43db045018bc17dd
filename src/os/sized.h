/* sized.h: public structs that carry their size, so that they can gain fields. */
#pragma once

#include <string.h>

/* Copy the fields that both sides know. The rest of `to` keeps its defaults. */
static inline void sized_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
    memcpy(to, from, from_size < to_size ? from_size : to_size);
}
