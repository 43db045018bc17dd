#include "os/guard.h"

#include <stdio.h>
#include <stdlib.h>

THREAD_LOCAL struct guard_state guard_state;

void guard_abort(void)
{
    (void)fputs("skua: a C++ exception or pthread_exit() has left a function that Skua called\n",
                stderr);
    abort();
}
