/* event_fd.h: an eventfd that Skua makes readable or not, for event loops. */
#pragma once

#include <stdbool.h>

#define NO_EVENT_FD (-1)

/* One that is not readable, or NO_EVENT_FD with errno set. */
int event_fd_open(void);

/* These never block, and do nothing to NO_EVENT_FD. */
void event_fd_set(int event_fd, bool is_readable);
void event_fd_close(int event_fd);
