#include "os/beacon.h"

#include "os/guard.h"

#include <sys/eventfd.h>
#include <unistd.h>

int beacon_open(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void beacon_set(int beacon, bool lit)
{
    if (beacon == NO_BEACON)
        return;
    /* A write adds to the count, and a read empties it. Either fails only if it was not needed. */
    eventfd_t count;
    GUARDED(lit ? eventfd_write(beacon, 1) : eventfd_read(beacon, &count));
}

void beacon_close(int beacon)
{
    if (beacon != NO_BEACON)
        GUARDED(close(beacon));
}
