#include "os/hazard.h"
#include "os/memory.h"

#include "os/atomics.h"
#include "os/backoff.h"
#include "os/process.h"

#include <pthread.h>
#include <string.h>

#define HAZARD_COUNT_BITS 6

/* Addresses share counts; a collision only makes an owner wait for another's reader. */
static struct {
    CACHE_ALIGNED ATOMIC(unsigned) readers;
} hazards[1 << HAZARD_COUNT_BITS];

static size_t hash(const void *address)
{
    return (size_t)(hash_address((uintptr_t)address) >> (64 - HAZARD_COUNT_BITS));
}

void hazard_protect(const void *address)
{
    /* seq_cst: pairs with the load in hazard_wait(). Either the owner sees this hazard, or our next
     * load sees that it has withdrawn the address. */
    FETCH_ADD(hazards[hash(address)].readers, 1, SEQ_CST);
}

void hazard_clear(const void *address)
{
    /* release: pairs with hazard_wait(), after which the memory is reused. */
    FETCH_SUB(hazards[hash(address)].readers, 1, RELEASE);
}

void hazard_wait(const void *address)
{
    struct backoff backoff = {0};
    while (LOAD(hazards[hash(address)].readers, SEQ_CST) != 0)
        backoff_wait(&backoff);
}

/* The threads that held hazards do not exist in a forked child. */
static void forget_hazards(void)
{
    memset(hazards, 0, sizeof hazards);
}
IN_FORKED_CHILD(forget_hazards)
