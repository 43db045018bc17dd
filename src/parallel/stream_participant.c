#include "parallel/stream_participant.h"

#include "os/memory.h"

struct stream_participant *stream_participant_make(size_t index, struct participant_layout layout)
{
    size_t offset = aligned_for_any_type(offsetof(struct stream_participant, views) +
                                         layout.stage_count * sizeof(struct stage_view));
    struct stream_participant *made = memory_lines(offset + layout.scratch_size);
    if (!made)
        return NULL;
    STORE(made->taken, true, RELAXED); /* relaxed: not shared yet */
    made->index = index;
    made->scratch = (char *)made + offset;
    for (size_t i = 0; i < layout.stage_count; i++)
        made->views[i].batch_size = 1;
    return made;
}

/* False, having freed `made`, if another has come first. */
static bool append(struct stream_participant *last, struct stream_participant *made)
{
    struct stream_participant *none = NULL;
    if (CAS(last->next, none, made, SEQ_CST)) /* pairs with stream_participant_next() */
        return true;
    free(made);
    return false;
}

struct stream_participant *stream_participant_take(struct stream_participant *first,
                                                   struct participant_layout layout)
{
    for (struct stream_participant *each = first;;) {
        struct stream_participant *next = stream_participant_next(each);
        if (!next) {
            next = stream_participant_make(each->index + 1, layout);
            if (!next || append(each, next))
                return next;
        } else if (EXCHANGE(next->taken, true, ACQUIRE)) { /* pairs with its giving up */
            each = next;
        } else {
            return next;
        }
    }
}

void stream_participant_give_up(struct stream_participant *participant)
{
    /* release: pairs with stream_participant_take(), for all that is the holder's. */
    STORE(participant->taken, false, RELEASE);
}

void stream_participants_free(struct stream_participant *first)
{
    for (struct stream_participant *next; first; first = next) {
        next = stream_participant_next(first);
        free(first);
    }
}
