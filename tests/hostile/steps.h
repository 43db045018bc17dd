/* steps.h: call atomic_step() before every atomic operation of the shipped source.
 *
 * The compiler is told to include this first, in the test build of the library and in programs that
 * inline its port. So the source has no hook, and a release build pays for none.
 */
#ifndef HOSTILE_STEPS_H
#define HOSTILE_STEPS_H

/* The program supplies it. */
void atomic_step(void);

/* The builtins behind os/atomics.h. A macro does not expand inside itself. */
#define __atomic_load_n(...) (atomic_step(), __atomic_load_n(__VA_ARGS__))
#define __atomic_store_n(...) (atomic_step(), __atomic_store_n(__VA_ARGS__))
#define __atomic_exchange_n(...) (atomic_step(), __atomic_exchange_n(__VA_ARGS__))
#define __atomic_compare_exchange_n(...) (atomic_step(), __atomic_compare_exchange_n(__VA_ARGS__))
#define __atomic_fetch_add(...) (atomic_step(), __atomic_fetch_add(__VA_ARGS__))
#define __atomic_fetch_sub(...) (atomic_step(), __atomic_fetch_sub(__VA_ARGS__))
#define __atomic_fetch_or(...) (atomic_step(), __atomic_fetch_or(__VA_ARGS__))
#define __atomic_fetch_and(...) (atomic_step(), __atomic_fetch_and(__VA_ARGS__))

/* skua/port.h, in the form that uses them. */
#define SKUA_SHARED_(type) type
#define SKUA_LOAD_(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define SKUA_PUBLISH_(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define SKUA_IN_ORDER_() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define SKUA_OWN_(word) (word)

#endif
