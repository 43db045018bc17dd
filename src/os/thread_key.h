/* thread_key.h: a call when a thread exits, from a key that is created on first use.
 *
 * This does without pthread_once(), which musl's child of a fork may find running for ever.
 */
#pragma once

#include "os/atomics.h"
#include "os/private_api.h"

struct thread_key {
    void (*destructor)(void *value);
    ATOMIC(uint64_t) plus_one; /* 0 until it has been created */
};

/* Have this thread call destructor(value) when it exits. From the destructor itself, that asks for
 * another call after the other keys have had their turn. False if keys or memory have run out. */
bool thread_key_set(struct thread_key *key, void *value) PRIVATE_API(thread_key_set);
