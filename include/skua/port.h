/** @file skua/port.h
 * Private: the owner's end of a deque, which spawn and sync inline into their callers.
 *
 * The layouts here are compiled into programs. A change to them takes a new number on
 * skua_port_v1_, so that an old program fails to link instead of misbehaving.
 */
#ifndef SKUA_PORT_H
#define SKUA_PORT_H

#include <skua/base.h>

#define SKUA_INLINE_ static inline __attribute__((always_inline, unused))
#define SKUA_COLD_ __attribute__((cold, nothrow))

/* initial-exec makes an access one load, also from a shared library. But dlopen() can load such a
 * library only where the C library sets room aside for it, as glibc does and musl does not. */
#ifdef __GLIBC__
#define SKUA_THREAD_LOCAL_ __thread __attribute__((tls_model("initial-exec")))
#else
#define SKUA_THREAD_LOCAL_ __thread
#endif

/* The model checker supplies its own versions of these. */
#ifndef SKUA_SHARED_
#define SKUA_SHARED_(type) type
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
/* The same instructions as below. GCC sizes an atomic builtin like a call and forgets what it
 * stored, which keeps it from inlining a recursive task into itself. */
#define SKUA_LOAD_(word) (*(volatile __typeof__(word) *)(volatile void *)&(word))
#define SKUA_PUBLISH_(word, value)         \
    do {                                   \
        __asm__ volatile("" ::: "memory"); \
        SKUA_LOAD_(word) = (value);        \
    } while (0)
#define SKUA_IN_ORDER_() ((void)0)
#else
#define SKUA_LOAD_(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define SKUA_PUBLISH_(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define SKUA_IN_ORDER_() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#endif
/* A word that no other thread writes. */
#define SKUA_OWN_(word) (word)
#endif

/** The most bytes that the arguments of a typed task may take, and the most for its result. */
#define SKUA_TASK_BYTES 256

/* What fits in the slot itself, which is then one cache line. */
#define SKUA_PAYLOAD_BYTES_ 40

SKUA_BEGIN_

/* A task, by value. If a thief runs it, the result replaces the arguments. */
typedef struct skua_slot_ {
    unsigned char payload[SKUA_PAYLOAD_BYTES_] __attribute__((aligned(16)));
    void (*run)(void *payload);
    SKUA_SHARED_(uint64_t) state;
    SKUA_SHARED_(void *) label;
} skua_slot_;

/* Every rare event is folded into one of the two limits: growth, a thief's request, a sleeper. */
typedef struct skua_port_ {
    SKUA_SHARED_(skua_slot_ *) cursor;  /* the next free slot; NULL if none is ready */
    SKUA_SHARED_(uintptr_t) push_limit; /* a push that moves the cursor this high is slow */
    SKUA_SHARED_(uintptr_t) pop_limit;  /* a pop from this cursor or a lower one is slow */
} skua_port_;

/* Push the filled slot that the cursor points at. False: the slow path must finish the push. */
SKUA_INLINE_ bool skua_port_push_(skua_port_ *port, skua_slot_ *after)
{
    /* release: pairs with the cursor load in deque_force(), which hands this slot to thieves. */
    SKUA_PUBLISH_(port->cursor, after);
    /* The membarrier in deque_force() turns this into a full fence: either that thief sees the
     * cursor, or we see its request in the limit. */
    SKUA_IN_ORDER_();
    return (uintptr_t)after < SKUA_LOAD_(port->push_limit);
}

/* Pop the slot that ends at `after`. False: the slow path must decide who runs it. */
SKUA_INLINE_ bool skua_port_pop_(skua_port_ *port, skua_slot_ *after)
{
    if (SKUA_OWN_(port->cursor) != after)
        return false;
    /* release: deque_force() may read this value and hand out the slots below it. */
    SKUA_PUBLISH_(port->cursor, after - 1);
    SKUA_IN_ORDER_(); /* as in skua_port_push_() */
    return (uintptr_t)after > SKUA_LOAD_(port->pop_limit);
}

SKUA_END_

#endif
