/* structs.h: reading the structs that a program has filled in. skua(7) says how they grow. */
#pragma once

#include <skua/base.h>
#include <string.h>

/* False if a newer program has set a field that is still reserved in this library. */
#define IS_UNDERSTOOD(given) are_zero((given)->reserved_, sizeof(given)->reserved_)

/* Copy a config or options, unless NULL, over the defaults at `to`. False if it is invalid. */
#define READ_OVER(to, given) \
    (!(given) || (read_declared(to, given, (given)->size_, sizeof *(to)) && IS_UNDERSTOOD(to)))

static inline bool are_zero(const uint32_t *words, size_t bytes)
{
    uint32_t bits = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        bits |= words[i];
    return bits == 0;
}

/* Only a binding declares less than the whole. A designated initialiser leaves the size zero. */
static inline bool read_declared(void *to, const void *given, size_t declared, size_t whole)
{
    if (declared == 0 || declared == whole)
        memcpy(to, given, whole); /* a constant size, which needs no call */
    else if (declared < whole)
        memcpy(to, given, declared);
    return declared <= whole;
}
