/* find.h: the lowest index that matches.
 *
 * A loop starts its threads far apart, and all but the first would search in vain if the match
 * came early. So a piece of the loop gives only a length, and the thread draws that many of the
 * lowest indices that nobody has had. Every index below a match has thus been drawn before it, by
 * a thread that the loop waits for.
 *
 * Pieces, and the count of threads, follow the length of the loop. So that they suit a match near
 * the front too, a long range is searched in waves, each many times as long as the one before.
 */
#pragma once

#include "sched/sched.h"

/* `sched` may be NULL. */
size_t find_run(struct sched *sched, size_t begin, size_t end,
                size_t (*search)(size_t begin, size_t end, void *arg), void *arg);
