#include "os/pin.h"

#include "os/atomics.h"
#include "os/backoff.h"
#include "os/process.h"

#include <pthread.h>
#include <string.h>

#define PIN_COUNT_BITS 6

/* Addresses share counts; a collision only makes an exiting thread wait for a stranger's guest. */
static struct {
    CACHE_ALIGNED ATOMIC(unsigned) guests;
} pins[1 << PIN_COUNT_BITS];

static size_t hash(const void *address)
{
    return (size_t)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PIN_COUNT_BITS));
}

void pin(const void *address)
{
    /* seq_cst: pairs with the load in pin_wait(). Either the owner sees this pin, or our next
     * load sees that it has withdrawn the address. */
    FETCH_ADD(pins[hash(address)].guests, 1, SEQ_CST);
}

void unpin(const void *address)
{
    /* release: pairs with pin_wait(), after which the memory is reused. */
    FETCH_SUB(pins[hash(address)].guests, 1, RELEASE);
}

void pin_wait(const void *address)
{
    struct backoff backoff = {0};
    while (LOAD(pins[hash(address)].guests, SEQ_CST) != 0)
        backoff_wait(&backoff);
}

/* The threads that held pins do not exist in a forked child. */
static void forget_pins(void)
{
    memset(pins, 0, sizeof pins);
}

BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_pins);
}
