/* stream_team.h: which stage a member of a stream works on next, and when it leaves.
 *
 * M4  Items that a stage can take and ranges are both work in the sense of T1. So a member that has
 *     withdrawn the team watches the ranges until they are empty or the team is wanted again.
 */
#pragma once

#include "parallel/stream_window.h"

/* Run a batch on the owner's thread, if there is one or one can be stolen before is_needed(stream),
 * which must be true whenever the team is wanted. False if there is no work, or another member is
 * watching for it. */
bool stream_work_as_owner(skua_stream *stream, bool (*is_needed)(void *stream));

/* The team's work. */
void stream_help(void *work);
