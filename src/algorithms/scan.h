/* scan.h: a prefix scan that reads its input from memory once, and in which nobody waits.
 *
 * Participants take blocks in order. Each folds its block, and writes it while it is still in the
 * cache. In between, the block needs its prefix: the result so far, which passes from block to
 * block as a carry. Of a block's fold and the carry's arrival, whichever comes second moves the
 * carry on. A participant whose prefix is late folds another block and then looks again; what is
 * still unwritten at the end is swept up by a second loop.
 */
#pragma once

#include "algorithms/blocks.h"

skua_status scan_run(struct sched *sched, const struct reduction *reduction);
