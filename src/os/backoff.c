#include "os/backoff.h"

#include "os/clock.h"
#include "os/event_count.h"
#include "os/thread.h"

#define YIELDS 32
#define FIRST_SLEEP (32 * MICROSECOND)
#define MOST_DOUBLINGS 7 /* 4 ms, which is about a time slice */

void backoff_wait(struct backoff *backoff)
{
    if (backoff->turns < YIELDS) {
        thread_yield();
    } else {
        struct event_count silent = {0};
        event_count_wait(&silent, event_count_epoch(&silent),
                         clock_now() + (FIRST_SLEEP << (backoff->turns - YIELDS)));
    }
    backoff->turns += backoff->turns < YIELDS + MOST_DOUBLINGS;
}
