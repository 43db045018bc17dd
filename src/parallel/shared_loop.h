/* shared_loop.h: a loop on a team. sched/teams/shares.h says how the team divides it. */
#pragma once

#include "parallel/loop_spec.h"

/* Share out all that the caller has not done alone, of which `estimate` is. False, with nothing
 * done, if memory has run out. */
bool shared_loop_run(struct loop *loop, uint32_t homes, const struct estimate *estimate);
