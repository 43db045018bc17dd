/* seam.h: comes before each C file of the library, as seam.hpp does in C++. */
#ifndef MODEL_POOL_SEAM_H
#define MODEL_POOL_SEAM_H

#include "bridge.h"
#include "seam/macros.h"

#include <stdlib.h>

/* These follow the enumerations of seam/model.hpp. */
/* clang-format off */
enum { RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST };
enum { kind_load, kind_store, kind_sinking_store, kind_update, kind_fence };
enum { how_set, how_add, how_sub, how_bit_or, how_bit_and };
/* clang-format on */

#define MODEL_SITE(kind, text, strength)                                                          \
    ({                                                                                            \
        static struct bridge_site site_ = {__FILE__, __LINE__,    __func__,                       \
                                           text,     kind_##kind, strength};                      \
        static struct bridge_site *entry_ __attribute__((section("model_sites"), used)) = &site_; \
        &site_;                                                                                   \
    })

#define AS_VALUE_OF(word, value) ((__typeof__((void)0, (word)))(value))
#define BITS_FOR(word, value) ((uint64_t)AS_VALUE_OF(word, value))

#define MODEL_LOAD(site, word) AS_VALUE_OF(word, bridge_load(site, &(word), sizeof(word)))
#define MODEL_STORE(site, word, value) \
    bridge_store(site, &(word), sizeof(word), BITS_FOR(word, value))
#define MODEL_UPDATE(site, word, how, value) \
    AS_VALUE_OF(word, bridge_update(site, &(word), sizeof(word), how_##how, BITS_FOR(word, value)))
#define MODEL_CAS(site, word, expected, desired)                                              \
    ({                                                                                        \
        uint64_t seen_ = (uint64_t)(expected);                                                \
        bool won_ = bridge_cas(site, &(word), sizeof(word), &seen_, BITS_FOR(word, desired)); \
        if (!won_)                                                                            \
            (expected) = AS_VALUE_OF(word, seen_);                                            \
        won_;                                                                                 \
    })
#define MODEL_COMPILER_FENCE(site) bridge_compiler_fence(site)

#include "os/barrier.h"
#include "os/clock.h"

#define barrier_all_threads() bridge_membarrier(MODEL_SITE(fence, "barrier_all_threads()", SEQ_CST))
#define clock_now() bridge_clock()
#define malloc(size) bridge_resize(NULL, size)
#define calloc(count, size) memory_lines((count) * (size))
#define reallocarray(block, count, size) bridge_resize(block, (count) * (size))
#define free(block) bridge_free(block)
#define pthread_mutex_lock(mutex) bridge_lock(mutex)
#define pthread_mutex_unlock(mutex) bridge_unlock(mutex)

#endif
