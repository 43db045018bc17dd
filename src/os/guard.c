#include "os/guard.h"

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
