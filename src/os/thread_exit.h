/* thread_exit.h: the end of a thread that leaves on its own, and may never be waited for.
 *
 * ThreadSanitizer reports a thread that has ended and is neither joined nor detached when the
 * process exits, and a pool need not be destroyed. So under it such a thread detaches itself, and
 * a later wait lasts until its thread-local destructors have run.
 */
#pragma once

#include "os/atomics.h"
#include "os/thread.h"

/* Ready when zeroed, and again after a wait. */
struct thread_exit {
    ATOMIC(unsigned) state;
};

/* By the thread, shortly before it returns. Forks wait until it has left liburcu (U1). */
void thread_exit_begin(struct thread_exit *exit);

/* Wait for a thread that has detached itself. False if it has not, and now never will. */
bool thread_exit_await_detached(struct thread_exit *exit);

/* Wait until the thread has ended, in place of thread_join(). */
static inline void thread_exit_await(struct thread_exit *exit, pthread_t thread)
{
    if (!thread_exit_await_detached(exit))
        thread_join(thread);
    STORE(exit->state, 0, RELAXED); /* relaxed: starting another thread publishes it */
}
