/* The calls are raw, because those of libc could cancel a thread that holds a lock. */
#include "os/beacon.h"

#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

int beacon_open(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void beacon_set(int beacon, bool lit)
{
    /* A write adds to the count, and a read empties it. The only failure is to be so already. */
    uint64_t count = 1;
    if (beacon != NO_BEACON)
        syscall(lit ? SYS_write : SYS_read, beacon, &count, sizeof count);
}

void beacon_close(int beacon)
{
    if (beacon != NO_BEACON)
        syscall(SYS_close, beacon);
}
