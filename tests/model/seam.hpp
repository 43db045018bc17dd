/* seam.hpp: compiles Skua's own source into the model checker.
 *
 * Include this first, then the .c files under test, then describe a scenario:
 *
 *     struct two_pushers : model::scenario {       // zeroed, then constructed, for each run
 *         void thread(unsigned index) override;
 *         void after() override;                   // when every thread has finished
 *     };
 *     MODEL(two_pushers, 2, 10000);                // threads; runs in the quick form
 *
 * Atomic words keep their plain types, and what they hold when first used is their initial value.
 * The program's options are in seam/main.cpp, and the memory model is in docs/verification.md.
 */
#ifndef MODEL_SEAM_HPP
#define MODEL_SEAM_HPP

#include "seam/model.hpp"

#include <cstdlib>
#include <cstring>
#include <pthread.h>

/* --- os/atomics.h --- */

#define ATOMIC(type) type
#define CACHE_ALIGNED

#define RELAXED model::order::relaxed
#define ACQUIRE model::order::acquire
#define RELEASE model::order::release
#define ACQ_REL model::order::acq_rel
#define SEQ_CST model::order::seq_cst

#define LOAD(word, order) model::load(MODEL_SITE(load, "LOAD(" #word ")", order), word)
#define STORE(word, value, order) \
    model::store(MODEL_SITE(store, "STORE(" #word ")", order), word, value)
#define CAS(word, expected, desired, order) \
    model::cas(MODEL_SITE(update, "CAS(" #word ")", order), word, expected, desired)

#define MODEL_UPDATE(text, word, how, value, order) \
    model::update(MODEL_SITE(update, text, order), word, model::change::how, value)
#define EXCHANGE(word, value, order) MODEL_UPDATE("EXCHANGE(" #word ")", word, set, value, order)
#define FETCH_ADD(word, value, order) MODEL_UPDATE("FETCH_ADD(" #word ")", word, add, value, order)
#define FETCH_SUB(word, value, order) MODEL_UPDATE("FETCH_SUB(" #word ")", word, sub, value, order)
#define FETCH_OR(word, value, order) MODEL_UPDATE("FETCH_OR(" #word ")", word, bit_or, value, order)
#define FETCH_AND(word, value, order) \
    MODEL_UPDATE("FETCH_AND(" #word ")", word, bit_and, value, order)

/* --- skua/port.h --- */

#define SKUA_SHARED_(type) type
#define SKUA_OWN_(word) (word)
#define SKUA_PUBLISH_(word, value) \
    model::store(MODEL_SITE(sinking_store, "PUBLISH(" #word ")", RELEASE), word, value)
#define SKUA_IN_ORDER_() model::compiler_fence(MODEL_SITE(fence, "IN_ORDER()", SEQ_CST))
#define SKUA_LOAD_(word) LOAD(word, RELAXED)

/* --- src/os: seam/os.cpp defines what these declare, and compiles the real pin.c --- */

#include "os/barrier.h"
#include "os/clock.h"
#include "os/doorbell.h"
#include "os/memory.h"
#include "os/pin.h"
#include "os/rcu.h"
#include "os/thread.h"

#define barrier_all_threads() model::membarrier(MODEL_SITE(fence, "barrier_all_threads()", SEQ_CST))
#define free(block) model::free_block(block)
#define pthread_mutex_lock(mutex) model::lock(mutex)
#define pthread_mutex_unlock(mutex) model::unlock(mutex)

namespace model
{

/* How the system behaves. A scenario may change it at any time; each run starts from this. */
struct system_settings {
    bool has_membarrier = true;
    unsigned allocation_fails_one_in = 0; /* 0: never */
    int64_t now = 1;                      /* clock_now(); a time-out moves it to the deadline */
};
extern system_settings os;

bool membarrier(const site &where);
int lock(pthread_mutex_t *mutex);
int unlock(pthread_mutex_t *mutex);

} // namespace model

#endif
