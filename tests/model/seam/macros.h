/* macros.h: os/atomics.h and the shared words of skua/port.h, in terms of the MODEL_ macros that
 * seam.hpp defines for C++ and pool/seam.h for C. */
#ifndef MODEL_MACROS_H
#define MODEL_MACROS_H

#define ATOMIC(type) type
#define CACHE_ALIGNED

#define LOAD(word, order) MODEL_LOAD(MODEL_SITE(load, "LOAD(" #word ")", order), word)
#define STORE(word, value, order) \
    MODEL_STORE(MODEL_SITE(store, "STORE(" #word ")", order), word, value)
#define CAS(word, expected, desired, order) \
    MODEL_CAS(MODEL_SITE(update, "CAS(" #word ")", order), word, expected, desired)
#define EXCHANGE(word, value, order) \
    MODEL_UPDATE(MODEL_SITE(update, "EXCHANGE(" #word ")", order), word, set, value)
#define FETCH_ADD(word, value, order) \
    MODEL_UPDATE(MODEL_SITE(update, "FETCH_ADD(" #word ")", order), word, add, value)
#define FETCH_SUB(word, value, order) \
    MODEL_UPDATE(MODEL_SITE(update, "FETCH_SUB(" #word ")", order), word, sub, value)
#define FETCH_OR(word, value, order) \
    MODEL_UPDATE(MODEL_SITE(update, "FETCH_OR(" #word ")", order), word, bit_or, value)
#define FETCH_AND(word, value, order) \
    MODEL_UPDATE(MODEL_SITE(update, "FETCH_AND(" #word ")", order), word, bit_and, value)

#define SKUA_SHARED_(type) type
#define SKUA_OWN_(word) (word)
#define SKUA_PUBLISH_(word, value) \
    MODEL_STORE(MODEL_SITE(sinking_store, "PUBLISH(" #word ")", RELEASE), word, value)
#define SKUA_IN_ORDER_() MODEL_COMPILER_FENCE(MODEL_SITE(fence, "IN_ORDER()", SEQ_CST))
#define SKUA_LOAD_(word) LOAD(word, RELAXED)

/* The hints of os/cache.h change no result, and only take time. */
#define SKUA_OS_CACHE_H
#define cache_claim(address) ((void)(address))
#define cache_fetch(address, size) ((void)(address))
#define cache_back_off() ((void)0)

/* Nothing cancels or unwinds the checker's threads. */
#define SKUA_OS_GUARD_H
#define GUARDED(...) \
    do {             \
        __VA_ARGS__; \
    } while (0)
#define guard_defer_cancel() ((void)0)
#define guard_allow_cancel() ((void)0)
#define guard_abort_with(reason) __builtin_abort()

#endif
