#include "os/backoff.h"

#include "os/clock.h"
#include "os/doorbell.h"
#include "os/thread.h"

#define YIELDS 32
#define FIRST_SLEEP (32 * MICROSECOND)
#define MOST_DOUBLINGS 7 /* 4 ms, which is about a time slice */

void backoff_wait(struct backoff *backoff)
{
    if (backoff->turns < YIELDS) {
        thread_yield();
    } else {
        struct doorbell silent = {0};
        doorbell_wait(&silent, doorbell_ticket(&silent),
                      clock_now() + (FIRST_SLEEP << (backoff->turns - YIELDS)));
    }
    backoff->turns += backoff->turns < YIELDS + MOST_DOUBLINGS;
}
