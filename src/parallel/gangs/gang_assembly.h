/* gang_assembly.h: finding a thread for each member, and sending them away. For the leader.
 *
 * A vacant member gets the worker that it had before, or else another that is idle, or else a new
 * worker if the pool may grow, or else an extra thread. The leader waits for a busy worker only for
 * as long as a thread would take to start. So a gang never waits for a job or another gang.
 */
#pragma once

#include "parallel/gangs/gang_record.h"

/* Make sure that it has the records of this many members. False if memory has run out. */
bool assembly_provide(struct gang *gang, size_t size);

/* Hold members 1 to size - 1. False, with none held, if the threads or memory cannot be had. */
bool assembly_hold(struct gang *gang, size_t size);

/* Send members away from `first` on, and wait until they have gone. */
void assembly_dismiss(struct gang *gang, size_t first);

/* The gang no longer keeps its threads. */
void assembly_let_go(struct gang *gang);
