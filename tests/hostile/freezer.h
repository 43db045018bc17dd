/* freezer.h: stop a thread at a chosen atomic step, while another thread does something. */
#ifndef HOSTILE_FREEZER_H
#define HOSTILE_FREEZER_H

#include <stdbool.h>
#include <stddef.h>

/* Before this thread's atomic step number `step`, counted from 0 and from now, run meanwhile() on
 * another thread and wait for it. If that needs this thread, the test times out. */
void freeze_at(size_t step, void (*meanwhile)(void));

/* Stop counting. Whether this thread was frozen since freeze_at(). */
bool freeze_end(void);

/* Call round(0), round(1) and so on, until one returns false because its step was never reached.
 * At least `fewest` must have been. */
void for_each_step(bool (*round)(size_t step), size_t fewest);

#endif
