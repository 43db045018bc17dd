/* read_counts.h: read sections for the threads that rcu.h keeps out of liburcu.
 *
 * A reader adds itself to a count, on a cache line that it rarely has to share. It takes no lock
 * and does not register or allocate, so a forked child has only to clear the counts.
 */
#pragma once

/* They nest. */
void read_counts_enter(void);
void read_counts_leave(void);

/* Return once every section that had begun has ended. */
void read_counts_wait(void);
