/* poll.h: wait for a state that nothing announces, such as a thread's exit. */
#ifndef SUPPORT_POLL_H
#define SUPPORT_POLL_H

#include <stdint.h>

/* Evaluate `condition` until it holds. Abort, naming it, if that takes POLL_LIMIT_SECONDS.
 * Polling orders no memory, so it hides no race from ThreadSanitizer. */
#define POLL_UNTIL(condition)                                 \
    for (int64_t poll_start_ = monotonic_ns(); !(condition);) \
    poll_pause(poll_start_, __FILE__, __LINE__, #condition)

enum {
    POLL_LIMIT_SECONDS = 30
};

int64_t monotonic_ns(void);

void poll_pause(int64_t start_ns, const char *file, int line, const char *condition);

#endif
