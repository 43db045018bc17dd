/* guard.h: no call into Skua is left halfway.
 *
 * Other threads work on what lies in a caller's stack frames, and locks and counts are held across
 * the program's callbacks. So pthread_cancel() is put off until the call has returned, and whatever
 * else unwinds into it, a C++ exception or pthread_exit(), ends the process with a message.
 */
#ifndef SKUA_OS_GUARD_H
#define SKUA_OS_GUARD_H

#include "os/thread_local.h"

#include <pthread.h>
#include <stdbool.h>

/* Run a statement that may reach the program's code or a cancellation point. It must not jump out.
 * Only a thread's outermost guard costs more than a count. */
#define GUARDED(...)                                                      \
    do {                                                                  \
        bool has_returned_ __attribute__((cleanup(guard_check))) = false; \
        guard_defer_cancel();                                             \
        __VA_ARGS__;                                                      \
        guard_allow_cancel();                                             \
        has_returned_ = true; /* NOLINT(clang-analyzer-deadcode.*) */     \
    } while (0)

struct guard_state {
    unsigned depth;
    int cancel_state; /* the thread's own, from before the outermost guard */
    bool watches_exit;
};

extern THREAD_LOCAL struct guard_state guard_state;

/* musl's pthread_exit() does not unwind, and glibc's stops at code that has no unwind tables. So a
 * thread's exit looks for an open guard as well. */
__attribute__((cold)) void guard_watch_exit(void);

/* These two count, so that they can also span several calls, and need not nest. */
static inline void guard_defer_cancel(void)
{
    if (guard_state.depth++ > 0)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard_state.cancel_state);
    if (!guard_state.watches_exit)
        guard_watch_exit();
}

static inline void guard_allow_cancel(void)
{
    if (--guard_state.depth == 0)
        pthread_setcancelstate(guard_state.cancel_state, &guard_state.cancel_state);
}

__attribute__((noreturn, cold)) void guard_abort(void);

/* End the process over another way of leaving a call halfway. */
__attribute__((noreturn, cold)) void guard_abort_with(const char *reason);

static inline void guard_check(const bool *has_returned)
{
    if (!*has_returned)
        guard_abort();
}

#endif
