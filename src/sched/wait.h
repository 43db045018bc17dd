/* wait.h: waiting for a stolen task or a team, and helping with nothing else meanwhile. */
#ifndef SKUA_SCHED_WAIT_H
#define SKUA_SCHED_WAIT_H

#include "sched/lane.h"

/* Run work that `reach` covers until is_over(reach.key) or `deadline`, sleeping if there is none.
 *
 * is_over() must load with seq_cst, and whoever makes it true must store with seq_cst and then
 * call lane_wake().
 */
void wait_helping(struct lane *lane, struct reach reach, bool (*is_over)(const void *key),
                  int64_t deadline);

#endif
