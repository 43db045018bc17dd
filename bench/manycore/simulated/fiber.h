/* fiber.h: stacks that take turns on one real thread, each with its own thread-local storage. */
#ifndef MANYCORE_FIBER_H
#define MANYCORE_FIBER_H

#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>

struct fiber {
    void *stack_pointer;
    pthread_t lender; /* what pthread_self() answers in the fiber */
    sem_t is_lent;
    int is_returned;
};

/* Make `fiber` begin with `entry`, which must not return. What it ran before is forgotten. */
void fiber_prepare(struct fiber *fiber, void *stack, size_t size, void (*entry)(void));

void fiber_switch(struct fiber *from, struct fiber *to);

#endif
