/* gate.h: put the threads of a test in a known order, without sleeping.
 *
 * A gate starts closed, opens once and stays open. It counts the threads that reach it. Waits block
 * and have no time-out: the watchdog, or Criterion's limit, ends a test that is stuck.
 *
 * A gate orders memory, like the mutex inside it. To test that the library orders two accesses,
 * keep gates from between them and use POLL_UNTIL() on a relaxed atomic.
 */
#ifndef SUPPORT_GATE_H
#define SUPPORT_GATE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct gate {
    pthread_mutex_t lock; /* guards `is_open` and `arrivals` */
    pthread_cond_t opened;
    pthread_cond_t arrived;
    bool is_open;
    size_t arrivals;
};

/* A closed gate. It needs no clean-up. */
#define GATE_INIT                                                                               \
    {                                                                                           \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, false, 0 \
    }

/* Let every present and future waiter through. */
void gate_open(struct gate *gate);

/* Count an arrival, and wait until the gate is open. */
void gate_wait(struct gate *gate);

/* Count an arrival, and go on. */
void gate_arrive(struct gate *gate);

/* Count an arrival, and wait. The arrival that makes `parties` opens the gate. Each party takes at
 * least 100 us: a loop that was seen to be brief may next run on its caller alone, and never meet.
 */
void gate_meet(struct gate *gate, size_t parties);

/* Wait until there have been at least `count` arrivals. */
void gate_await_arrivals(struct gate *gate, size_t count);

size_t gate_arrivals(struct gate *gate);

#endif
