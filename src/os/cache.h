/* cache.h: hints about cache lines. They change no result. */
#ifndef SKUA_OS_CACHE_H
#define SKUA_OS_CACHE_H

#include "os/atomics.h"

/* Start to take a line from the core that has it. An atomic operation waits for its own line before
 * the next can ask for another; this lets the waits overlap. */
static inline void cache_claim(const volatile void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address)); /* the builtin needs a -march for this */
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

/* `address` need not point to anything. */
static inline void cache_fetch(const void *address, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): adding to the pointer could be undefined */
        __builtin_prefetch((const void *)((uintptr_t)address + offset));
}

/* Leave a contended line alone for about a microsecond, so that its holder gets a run of work out
 * of it. */
static inline void cache_back_off(void)
{
    for (int turn = 0; turn < 64; turn++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        __asm__ volatile("isb");
#endif
    }
}

#endif
