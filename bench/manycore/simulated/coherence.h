/* coherence.h: what an access to memory costs.
 *
 * A line is owned by one core or shared by several, and caches never run out of room. To read, a
 * core needs a copy; to write, the only one. Whoever lacks that waits for a transfer, and the
 * transfers of one line take turns. Values are not modelled: all cores see one memory.
 *
 * Each `site` is the return address that the profile charges.
 */
#ifndef MANYCORE_COHERENCE_H
#define MANYCORE_COHERENCE_H

#include <stddef.h>

enum access {
    READ,
    WRITE,  /* goes on before its line has come */
    LOCKED, /* a read-modify-write, which waits for its line and for all earlier writes */
};

/* The caller makes the real access afterwards, before any other core runs. */
void access_plain(const volatile void *address, enum access access, const void *site);
void access_atomic(const volatile void *address, enum access access, const void *site);
void access_range(const void *start, size_t size, enum access access, const void *site);

/* Start the transfer that `access` would need, and do not wait for it. */
void access_prefetch(const volatile void *address, enum access access, const void *site);

void access_fence(const void *site);

#endif
