/* gang_barrier.h: a combining tree. The last to arrive at a node goes on to its parent, and the
 * last at the root lets all pass. So nobody waits for a member that has arrived, and no line is
 * written by more than a few (P16). */
#pragma once

#include "parallel/gangs/gang_record.h"

/* Take part in the call that `word` has started. */
void barrier_begin_call(struct gang_member *member, uint64_t word);

/* True for the last to arrive. */
bool barrier_arrive(struct gang_member *member, bool ends_call);

/* Arrive, and help until all have. */
void barrier_pass(struct gang_member *member, bool ends_call);
