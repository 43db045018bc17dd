#include "os/event_fd.h"

#include "os/guard.h"

#include <sys/eventfd.h>
#include <unistd.h>

int event_fd_open(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void event_fd_set(int event_fd, bool is_readable)
{
    if (event_fd == NO_EVENT_FD)
        return;
    /* A write adds to the count, and a read empties it. Either fails only if it was not needed. */
    eventfd_t count;
    GUARDED(is_readable ? eventfd_write(event_fd, 1) : eventfd_read(event_fd, &count));
}

void event_fd_close(int event_fd)
{
    if (event_fd != NO_EVENT_FD)
        GUARDED(close(event_fd));
}
