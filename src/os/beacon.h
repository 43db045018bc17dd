/* beacon.h: a descriptor that is readable while it is lit, for event loops. An eventfd. */
#ifndef SKUA_OS_BEACON_H
#define SKUA_OS_BEACON_H

#include <stdbool.h>

#define NO_BEACON (-1)

/* A dark one, or NO_BEACON with errno set. */
int beacon_open(void);

/* These never block, and do nothing to NO_BEACON. */
void beacon_set(int beacon, bool lit);
void beacon_close(int beacon);

#endif
