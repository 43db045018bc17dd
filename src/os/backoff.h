/* backoff.h: waiting for another thread to get past a few instructions, with nothing to wake us.
 *
 * That thread may have lost its CPU to this one, and a yield does not hand a CPU to a lower
 * priority. So after a few yields the waiter sleeps, for longer each time (P7).
 */
#pragma once

/* Ready when zeroed. */
struct backoff {
    unsigned turns;
};

void backoff_wait(struct backoff *backoff);
