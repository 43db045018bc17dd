/* watchdog.h: end a program that hangs. For programs with their own main(). */
#ifndef SUPPORT_WATCHDOG_H
#define SUPPORT_WATCHDOG_H

/* Abort, naming `phase`, unless the program ends or calls this again within `seconds`.
 *
 * It uses alarm() and SIGALRM, so it adds no thread. `phase` must outlive the phase. */
void watchdog_arm(const char *phase, unsigned seconds);

#endif
