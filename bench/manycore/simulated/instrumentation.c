/* instrumentation.c: how the simulator sees the code that it runs.
 *
 * Under -fsanitize=thread a compiler calls a function for each load, store, atomic operation and
 * call. These take the place of the sanitizer's runtime. What the compiler does not report is sent
 * here by the headers in overlay/, and by the renamings in meson.build.
 */
#include "coherence.h"
#include "cores.h"
#include "libc.h"
#include "overlay/hints.h"

#include <string.h>

#define PLAIN_HOOK(name, access)               \
    void __tsan_##name(const void *address)    \
    {                                          \
        access_plain(address, access, CALLER); \
    }

#define PLAIN_HOOKS(bytes)                  \
    PLAIN_HOOK(read##bytes, READ)           \
    PLAIN_HOOK(write##bytes, WRITE)         \
    PLAIN_HOOK(unaligned_read##bytes, READ) \
    PLAIN_HOOK(unaligned_write##bytes, WRITE)

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

typedef uint8_t word8;
typedef uint16_t word16;
typedef uint32_t word32;
typedef uint64_t word64;
__extension__ typedef unsigned __int128 word128;

/* Only one core runs at a time, so plain C is atomic. Trailing orderings that do not matter on
 * x86-64 are left out of the parameters. */
#define UPDATE_HOOK(bits, name, result)                                         \
    word##bits __tsan_atomic##bits##_##name(word##bits *word, word##bits value) \
    {                                                                           \
        access_atomic(word, LOCKED, CALLER);                                    \
        word##bits old = *word;                                                 \
        *word = (word##bits)(result);                                           \
        return old;                                                             \
    }

#define COMPARE_HOOK(bits, name)                                                               \
    int __tsan_atomic##bits##_##name(word##bits *word, word##bits *expected, word##bits value) \
    {                                                                                          \
        access_atomic(word, LOCKED, CALLER);                                                   \
        bool matches = *word == *expected;                                                     \
        *expected = *word;                                                                     \
        if (matches)                                                                           \
            *word = value;                                                                     \
        return matches;                                                                        \
    }

#define ATOMIC_HOOKS(bits)                                                                       \
    word##bits __tsan_atomic##bits##_load(const word##bits *word)                                \
    {                                                                                            \
        access_atomic(word, READ, CALLER);                                                       \
        return *word;                                                                            \
    }                                                                                            \
    void __tsan_atomic##bits##_store(word##bits *word, word##bits value, int order)              \
    {                                                                                            \
        access_atomic(word, order == __ATOMIC_SEQ_CST ? LOCKED : WRITE, CALLER);                 \
        *word = value;                                                                           \
    }                                                                                            \
    word##bits __tsan_atomic##bits##_compare_exchange_val(word##bits *word, word##bits expected, \
                                                          word##bits value)                      \
    {                                                                                            \
        access_atomic(word, LOCKED, CALLER);                                                     \
        word##bits old = *word;                                                                  \
        if (old == expected)                                                                     \
            *word = value;                                                                       \
        return old;                                                                              \
    }                                                                                            \
    COMPARE_HOOK(bits, compare_exchange_strong)                                                  \
    COMPARE_HOOK(bits, compare_exchange_weak)                                                    \
    UPDATE_HOOK(bits, exchange, value)                                                           \
    UPDATE_HOOK(bits, fetch_add, (old + value))                                                  \
    UPDATE_HOOK(bits, fetch_sub, (old - value))                                                  \
    UPDATE_HOOK(bits, fetch_and, (old & value))                                                  \
    UPDATE_HOOK(bits, fetch_or, (old | value))                                                   \
    UPDATE_HOOK(bits, fetch_xor, (old ^ value))

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
ATOMIC_HOOKS(128)

void __tsan_atomic_thread_fence(int order)
{
    if (order == __ATOMIC_SEQ_CST)
        access_fence(CALLER);
}

void __tsan_atomic_signal_fence(void)
{
}

void __tsan_read_range(const void *start, size_t size)
{
    access_range(start, size, READ, CALLER);
}

void __tsan_write_range(const void *start, size_t size)
{
    access_range(start, size, WRITE, CALLER);
}

void __tsan_func_entry(void)
{
    this_core->now += CALL_NS;
}

void __tsan_func_exit(void)
{
}

void __tsan_init(void)
{
}

void *simulated_memmove(void *to, const void *from, size_t size)
{
    access_range(from, size, READ, CALLER);
    access_range(to, size, WRITE, CALLER);
    return memmove(to, from, size);
}

void *simulated_memset(void *to, int byte, size_t size)
{
    access_range(to, size, WRITE, CALLER);
    return memset(to, byte, size);
}

/* Later versions of Clang call these for the copies that they generate. */
#define SAME_AS(name) __attribute__((alias(#name)))
void *simulated_memcpy(void *to, const void *from, size_t size) SAME_AS(simulated_memmove);
void *__tsan_memcpy(void *to, const void *from, size_t size) SAME_AS(simulated_memmove);
void *__tsan_memmove(void *to, const void *from, size_t size) SAME_AS(simulated_memmove);
void *__tsan_memset(void *to, int byte, size_t size) SAME_AS(simulated_memset);

void simulated_prefetch(const volatile void *address, int is_for_writing)
{
    access_prefetch(address, is_for_writing ? WRITE : READ, CALLER);
}

void simulated_pause(void)
{
    this_core->now += PAUSE_NS;
}
