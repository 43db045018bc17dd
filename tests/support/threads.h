/* threads.h: this process's threads, as the kernel sees them.
 *
 * A thread may stay listed for a moment after it has been joined, so wait for a count to fall with
 * POLL_UNTIL(). Criterion and the sanitizers have threads of their own: count by name, or compare
 * with an earlier count.
 */
#ifndef SUPPORT_THREADS_H
#define SUPPORT_THREADS_H

#include <stddef.h>

size_t thread_count(void);

/* The threads whose names begin with `prefix`, such as "skua-". */
size_t thread_count_named(const char *prefix);

#endif
