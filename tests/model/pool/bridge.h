/* bridge.h: how the C source of a whole pool calls the checker, and what both sides agree on. */
#ifndef MODEL_BRIDGE_H
#define MODEL_BRIDGE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The smallest sizes at which a few tasks or jobs cross from one block into the next. */
#define CHUNK_SLOTS 4
#define STEAL_BATCH 2
#define OPEN_PUSHES 2
#define SEGMENT_CELLS 2
#define SPARE_CELLS 2
#define QUEUE_SPARE_ERASED 0
#define LEAST_FRONT_CELLS 1
#define WALKED_DEPTH 0

/* And those at which a few teams reach a context's tree, and a few teams or scopes are freed. */
#define LISTED_TEAMS 1
#define TREE_SPARES_KEPT 1
#define TREE_FAN_OUT 2
#define TREE_HEIGHT 2
#define SCOPES_KEPT 2
#define HOME_FAN_IN 1

/* And those at which a few ordered tasks fill a window, prove brief, or use up a slice. */
#define WINDOW_PER_THREAD 1
#define TASKS_PER_REPORT 2
#define REPORT_STRIPES 2
#define PROVEN_SAVING_NS 1000
#define DEFERRING_NS bridge_deferring_ns
#define CHAIN_SLICE_NS 0
#define NODES_PER_TIME_CHECK 1

/* And those at which three members make a tree, and a gang soon stops spinning. */
#define BARRIER_FAN_IN 2
#define UNTIMED_TURNS 1
#define LONGEST_WAKING 12000
#define ASSEMBLY_NS 12000

/* And that at which a gang's loop of a dozen units is too long for its shares. */
#define MOST_SHARED_UNITS 10

/* And those at which a few tied tasks fill a deque or a stack, or use up a runner's credits. */
#define TIED_TASKS_PER_THREAD 1
#define MOST_NESTED_AT_ONCE 2
#define ORPHAN_CREDITS 2

/* Each run draws this, so that a few contexts can share an active bit, and a few workers fill a
 * block of the roster. */
#define ACTIVE_BITS bridge_active_bits
#define ROSTER_BLOCK_SIZE bridge_active_bits

/* Other threads follow pointers to a port, so each needs an address of its own. This turns the
 * declaration of the variable into that of a function. */
#define skua_port_v1_ (*port_of_this_thread())
#define tls_model(kind) unused

/* The same, because a group knows its owner by this address. */
#define this_thread (*state_of_this_thread())

/* The checker's threads are fibres. seam/locals.cpp gives each its own copy of a section. */
#ifdef __cplusplus
#define __thread
#else
#define __thread __attribute__((section("model_locals")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern unsigned bridge_active_bits;
extern int64_t bridge_deferring_ns;

/* A model::site before main() has enlisted it. */
struct bridge_site {
    const char *file;
    int line;
    const char *function;
    const char *text;
    int kind;
    int strength;
    void *enlisted;
};

uint64_t bridge_load(struct bridge_site *where, const void *word, size_t size);
void bridge_store(struct bridge_site *where, void *word, size_t size, uint64_t value);
uint64_t bridge_update(struct bridge_site *where, void *word, size_t size, int how, uint64_t value);
bool bridge_cas(struct bridge_site *where, void *word, size_t size, uint64_t *expected,
                uint64_t desired);
void bridge_compiler_fence(struct bridge_site *where);
bool bridge_membarrier(struct bridge_site *where);

void *bridge_resize(void *block, size_t size);
void bridge_free(void *block);
int bridge_lock(pthread_mutex_t *mutex);
int bridge_unlock(pthread_mutex_t *mutex);
int64_t bridge_clock(void);

#ifdef __cplusplus
}
#endif

#endif
