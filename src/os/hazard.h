/* hazard.h: touching memory whose owner may be about to give it up, as with a hazard pointer.
 *
 * A reader protects the address, checks that it is still published, touches it and clears the
 * hazard. The owner withdraws the address and waits for its hazards. Unlike a grace period, that
 * wait is almost always over at once, and the host's own readers cannot prolong it.
 */
#pragma once

void hazard_protect(const void *address);
void hazard_clear(const void *address);
void hazard_wait(const void *address);
