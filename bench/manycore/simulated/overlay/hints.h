/* hints.h: instructions that -fsanitize=thread does not report.
 *
 * The other headers in this folder are found before those of the same names. Each includes the one
 * that it hides, and sends its hints here, so the library needs no code for the simulator.
 */
#ifndef MANYCORE_HINTS_H
#define MANYCORE_HINTS_H

void simulated_prefetch(const volatile void *address, int is_for_writing);
void simulated_pause(void);

#endif
