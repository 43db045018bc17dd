/* search.h: looking through the victims for a task to steal or a team to enter.
 *
 * A search sweeps the table again and again, each time from a random place on. On a machine with
 * several NUMA nodes, every other sweep keeps to its own, and the first does. A sweep is made in
 * short passes, so that no pass reads every victim (P16).
 */
#pragma once

#include "sched/steal/searcher.h"

/* Follow an invitation, or make one pass unless the last was too recent. While only
 * stalled threads keep it pending, it naps. */
bool search_try(struct search *search, struct stolen_work *stolen);

/* Whether to stop spinning: no work is in sight, nor has been for the pool's spin time. */
bool search_is_spent(const struct search *search);

/* Run what a search has found, on the current context. */
void search_run(struct thread_context *context, const struct stolen_work *stolen);
