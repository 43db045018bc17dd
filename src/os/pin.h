/* pin.h: touching another thread's thread-local storage without letting that thread exit.
 *
 * A guest pins the address, checks that it is still published, touches it and unpins. The owner
 * withdraws the address and waits for the pins before it exits. Unlike a grace period, that wait
 * is almost always over at once, and the host's own readers cannot prolong it.
 */
#ifndef SKUA_OS_PIN_H
#define SKUA_OS_PIN_H

void pin(const void *address);
void unpin(const void *address);
void pin_wait(const void *address);

#endif
