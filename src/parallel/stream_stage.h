/* stream_stage.h: taking items from a stage's inlet, running them in a batch, and handing them on.
 *
 * A batch is the items that one member runs through one stage in a row, and hands on together. It
 * has as many as should be quick.
 *
 * At a parallel stage, a member keeps the items that it has claimed and not begun in its
 * participant's range. In case they are not quick, a member with nothing to do steals half of a
 * range that lasts.
 *
 * M7  A serial stage has at most one holder, who alone moves its position. While it is held, its
 *     items are not work in the sense of T1, so the holder looks at them again after letting go.
 */
#pragma once

#include "parallel/stream_window.h"

/* The start of a batch: an item that its member has taken, and the range that follows it. */
struct batch {
    uint64_t begin;
    uint64_t rest;
};

/* Whether a member could take items from it now. The look that T1 asks for. */
bool stage_has_work(struct stage *stage);

/* After a seq_cst store that may have given it work. */
static inline void stage_advertise(skua_stream *stream, struct stage *stage)
{
    if (window_is_withdrawn(stream) && stage_has_work(stage))
        window_advertise(stream);
}

/* --- Parallel stages. All are false if they have found nothing. --- */

/* Run a batch of what an earlier one has left in our range. */
bool stage_resume(skua_stream *stream, struct stream_participant *own);

/* Run a batch of new items, or just one if our range is in use for another stage. */
bool stage_claim(skua_stream *stream, struct stage *stage, struct stream_participant *own);

/* Take half of what is left of the range `seen`, for stage_run_batch(). Ours must be empty. */
bool stage_steal_half(skua_stream *stream, struct stream_participant *own,
                      struct stream_participant *victim, uint64_t seen, struct batch *batch);
void stage_run_batch(skua_stream *stream, struct stream_participant *own, struct batch batch);

/* --- Serial stages --- */

typedef bool stay_fn(skua_stream *stream, const struct stream_participant *own);

/* Hold the stage for a batch, and for more while there are items and may_stay(), which may be NULL.
 * False if it has no items or another holds it. */
bool stage_serve(skua_stream *stream, struct stage *stage, struct stream_participant *own,
                 stay_fn *may_stay);
