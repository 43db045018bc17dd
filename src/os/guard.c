#include "os/guard.h"

#include "os/process.h"
#include "os/thread_key.h"

#include <stdio.h>
#include <stdlib.h>

THREAD_LOCAL struct guard_state guard_state;

void guard_abort_with(const char *reason)
{
    guard_defer_cancel(); /* printing is a cancellation point */
    (void)fprintf(stderr, "skua: %s\n", reason);
    abort();
}

void guard_abort(void)
{
    guard_abort_with("a C++ exception or pthread_exit() has left a function that Skua called");
}

/* The guards that were open at a fork. The child may not return through them, so it may exit. */
static THREAD_LOCAL unsigned inherited_depth;

static void check_exit(void *has_waited);
static struct thread_key key = {.destructor = check_exit};

/* The other destructors go first, because a visit's knows more of what went wrong. */
static void check_exit(void *has_waited)
{
    static bool yes = true;
    if (guard_state.depth > inherited_depth && (*(bool *)has_waited || !thread_key_set(&key, &yes)))
        guard_abort();
}

void guard_watch_exit(void)
{
    static bool no;
    guard_state.watches_exit = true;
    thread_key_set(&key, &no);
}

static void inherit_guards(void)
{
    inherited_depth = guard_state.depth;
}
IN_FORKED_CHILD(inherit_guards)
