/* stream_participant.h: what one member of a stream needs in order to work, made when it comes.
 *
 * The participants form a list, which starts with the owner's and only grows. A helper takes the
 * first that is free, so there are never more of them than there have been members at once. One
 * that is given up keeps its scratch, and its range for thieves or its next holder.
 */
#pragma once

#include "os/atomics.h"

/* What a participant has learnt of one stage. */
struct stage_view {
    uint64_t arrived_seen;
    uint32_t batch_size;
};

/* What each participant of a stream has. */
struct participant_layout {
    size_t stage_count;
    size_t scratch_size;
};

struct stream_participant {
    ATOMIC(struct stream_participant *) next;
    ATOMIC(bool) taken;
    size_t index; /* in the list; constant */

    CACHE_ALIGNED ATOMIC(uint64_t) range; /* stream_range.h */
    void *scratch;                        /* the holder's, as is the rest */
    bool has_used_scratch;
    struct stage_view views[];
};

/* It is already taken. NULL if memory has run out. */
struct stream_participant *stream_participant_make(size_t index, struct participant_layout layout);

/* One after `first`. NULL if none is free and memory has run out. */
struct stream_participant *stream_participant_take(struct stream_participant *first,
                                                   struct participant_layout layout);

void stream_participant_give_up(struct stream_participant *participant);

static inline struct stream_participant *stream_participant_next(struct stream_participant *each)
{
    /* seq_cst: pairs with append(). The look after a withdrawal must miss no range (T1). */
    return LOAD(each->next, SEQ_CST);
}

/* The whole list, which may be NULL. */
void stream_participants_free(struct stream_participant *first);
