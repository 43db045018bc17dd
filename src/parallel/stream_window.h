/* stream_window.h: a stream's ring of one window, and the stages that its items pass through.
 *
 * Items are numbered from 0, and  released <= pushed <= released + window. Each stage takes them
 * from its inlet and puts them in the next one's, and the owner takes them from the last inlet. A
 * stream with a map is a stream of one stage.
 *
 * M1  The owner alone pushes, delivers and releases. In between, an item is in one inlet or in one
 *     range, or belongs to one member.
 * M6  An item that fails is not handed on, and those after it may be dropped at any stage. Those
 *     before it never are. So the owner gets as far as the first failure in input order, and finds
 *     it in `failure`.
 */
#pragma once

#include "os/guard.h"
#include "parallel/owned_team.h"
#include "parallel/stream_inlet.h"
#include "parallel/stream_participant.h"

#include <skua/stream.h>

struct stage {
    int (*fn)(void *item, void *scratch, void *arg);
    void *arg;
    const char *name;
    size_t index;
    bool is_serial;
    struct inlet inlet;
};

struct skua_stream {
    size_t members; /* how many threads share the work, while none of them blocks */
    size_t stage_count;
    struct stage *delivery; /* after the last stage. It has only an inlet */
    unsigned char *items;
    unsigned char *items_end;
    size_t item_stride;
    struct stream_participant *owners_participant;
    uint32_t longest_batch;
    ATOMIC(bool) is_withdrawn; /* so new work must be advertised (T1) */
    ATOMIC(uint64_t) failure;  /* the low half of the item's number, above its code; or 0 */
    int64_t deadline;          /* its own; the stop scope may have an earlier one */
    skua_stream_config config; /* with the window resolved, and without its stages */

    /* The owner's. The pointers save it from dividing. */
    CACHE_ALIGNED uint64_t released;
    void *oldest_place;
    ATOMIC(uint64_t) *oldest_report;
    void *next_place;

    struct owned_team owned;
    struct stage stages[];
};

static inline ATOMIC(uint64_t) *window_pushed(skua_stream *stream)
{
    return &stream->stages[0].inlet.arrived;
}

static inline struct participant_layout window_participant_layout(const skua_stream *stream)
{
    return (struct participant_layout){stream->stage_count, stream->config.scratch_size};
}

static inline void *place_at(const skua_stream *stream, uint64_t number)
{
    return stream->items + number % stream->config.window * stream->item_stride;
}

/* A run of items needs only one division. */
static inline void *place_after(const skua_stream *stream, void *place)
{
    unsigned char *next = (unsigned char *)place + stream->item_stride;
    return next == stream->items_end ? stream->items : next;
}

static inline void *item_in(const skua_stream *stream, void *place)
{
    return stream->config.item_size > 0 ? place : *(void **)place;
}

/* These items are in another core's cache, and their places are about to be written here. */
void window_prefetch(const skua_stream *stream, const unsigned char *place, uint64_t count);

/* window_has_ended(), in full. */
bool window_notice_end(skua_stream *stream);

/* This also notices the deadline, and a stop request from outside. It is asked three times for each
 * item, and most streams have only their own request. */
static inline bool window_has_ended(skua_stream *stream)
{
    struct stop_scope *scope = &stream->owned.stop_scope;
    bool is_plain = !scope->stop.outer && scope->deadline == NEVER;
    return is_plain ? stop_is_own_raised(&scope->stop) : window_notice_end(stream);
}

/* --- Failures (M6). All lie within a window of any item that has not been released. --- */

static inline bool failure_dooms(uint64_t failure, uint64_t number)
{
    return failure != 0 && (int32_t)(uint32_t)(number - (failure >> 32)) >= 0;
}

/* Whether that item, or one before it, has failed. */
static inline bool window_dooms(skua_stream *stream, uint64_t number)
{
    /* relaxed: it saves work, and a serial stage's holder has seen what its last holder did. */
    return failure_dooms(LOAD(stream->failure, RELAXED), number);
}

/* The code of the oldest item, if it has failed. Otherwise 0. */
static inline int window_failure_at(skua_stream *stream, uint64_t oldest)
{
    uint64_t failure = LOAD(stream->failure, SEQ_CST); /* pairs with window_fail() */
    return failure_dooms(failure, oldest) ? (int)(uint32_t)failure : 0;
}

void window_fail(skua_stream *stream, uint64_t number, int code);

/* --- Asking for help, with work that has been stored with seq_cst --- */

/* seq_cst, here and below: pairs with withdraw(). Either we see the flag, or its setter sees our
 * work. */
static inline bool window_is_withdrawn(skua_stream *stream)
{
    return LOAD(stream->is_withdrawn, SEQ_CST);
}

static inline void window_advertise(skua_stream *stream)
{
    if (window_is_withdrawn(stream)) {
        STORE(stream->is_withdrawn, false, SEQ_CST);
        GUARDED(team_advertise(stream->owned.team));
    }
}
