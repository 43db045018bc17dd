/* loop_search.h: when a searcher takes a share of a loop, and which.
 *
 * A worker takes its home at once (home.h). Anything else must wait: a vacant home until its own
 * worker has had time to come, and a range until its holder is not just about to finish it.
 */
#pragma once

#include "sched/steal/searcher.h"

/* In a loop that a sweep has come upon. In a read section. */
enum search_result loop_search_try(struct search *search, const struct shares *shares,
                                   struct stolen_work *stolen);

/* For a worker that has run out of work. If that was a loop, the next is likely to follow, and a
 * sweep would only take cache lines from its owner. */
void loop_search_begin(struct search *search);

/* For one that watches a team: look for more of its last loop, or for the next one. */
bool loop_search_watch(struct search *search, struct stolen_work *stolen);

void loop_search_run(struct thread_context *context, const struct stolen_work *stolen);
