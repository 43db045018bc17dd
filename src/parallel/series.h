/* series.h: how many threads a loop should have.
 *
 * The loops that one thread runs over ranges of about one length are a series. They are likely to
 * use the same data, which stays in its caches only if they are all divided alike. So the costliest
 * of them decides for all. Whether a short series gains from sharing cannot be told from its cost,
 * because the caches add up and lines move at different speeds. So now and then it is run the other
 * way for a while, and the faster way is kept.
 */
#pragma once

#include "parallel/grain.h"

/* How many homes a loop of `work_ns` should have, of `width` at most, if it is shared at all. */
uint32_t series_homes_for(int64_t work_ns, size_t width);

/* The same for this thread's next loop; or 0 if the caller should begin it alone. */
uint32_t series_choose(const struct estimate *estimate, size_t width);

/* Whether nobody came to its last shared loop. */
bool series_was_deserted(const struct estimate *estimate);

/* That loop took `elapsed_ns`. `was_deserted` if it was shared, but nobody came. */
void series_note(const struct estimate *estimate, int64_t elapsed_ns, bool was_deserted);
