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
 * The program's options are in seam/main.cpp, and the memory model is in
 * docs/internals/verification.md.
 */
#ifndef MODEL_SEAM_HPP
#define MODEL_SEAM_HPP

#include "seam/macros.h"
#include "seam/model.hpp"

#include <cstdlib>
#include <cstring>
#include <pthread.h>

#define RELAXED model::order::relaxed
#define ACQUIRE model::order::acquire
#define RELEASE model::order::release
#define ACQ_REL model::order::acq_rel
#define SEQ_CST model::order::seq_cst

#define MODEL_LOAD(site, word) model::load(site, word)
#define MODEL_STORE(site, word, value) model::store(site, word, value)
#define MODEL_CAS(site, word, expected, desired) model::cas(site, word, expected, desired)
#define MODEL_UPDATE(site, word, how, value) model::update(site, word, model::change::how, value)
#define MODEL_COMPILER_FENCE(site) model::compiler_fence(site)

/* --- src/os: seam/os.cpp defines what these declare, and compiles the real hazard.c --- */

extern "C" {
#include "os/backoff.h"
#include "os/barrier.h"
#include "os/clock.h"
#include "os/event_count.h"
#include "os/hazard.h"
#include "os/memory.h"
#include "os/rcu.h"
#include "os/thread.h"
}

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
