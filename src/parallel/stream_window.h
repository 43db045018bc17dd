/* stream_window.h: a stream's ring of one window, and the team that maps it in batches.
 *
 * Items are numbered from 0, and  released <= claimed <= pushed <= released + window.
 *
 * A member claims as many items as should be quick to map, and keeps those that it has not begun in
 * its participant's range. In case they are not quick, a member with nothing to do steals half of a
 * range that lasts. A batch is the items that one member maps in a row and reports together.
 *
 * M1  The owner alone pushes, delivers and releases. A claimed item is in one range until a member
 *     takes it, and belongs to that member until its report.
 * M2  Batches leave no gap before the stream's end or first failure, and each is reported at its
 *     first item. So the owner, which delivers whole batches, has one report to watch: the one at
 *     `released`.
 * M3  A report from an earlier lap ends at or before the item that now has its place, so none
 *     needs clearing.
 * M4  Unclaimed items and ranges are both work in the sense of T1. So a member that has withdrawn
 *     the team watches the ranges until they are empty or the team is wanted again.
 */
#pragma once

#include "os/guard.h"
#include "parallel/owned_team.h"
#include "parallel/stream_participant.h"

#include <skua/stream.h>

struct report {
    ATOMIC(uint64_t) end; /* of the items that were mapped */
    int code;             /* of the last of them */
};

struct skua_stream {
    skua_stream_config config; /* with the window resolved */
    size_t members;            /* how many threads share the work, while none of them blocks */
    unsigned char *items;
    unsigned char *items_end;
    struct report *reports;
    struct stream_participant *owners_participant;
    size_t item_stride;
    uint32_t longest_batch;
    int64_t deadline;          /* its own; the stop scope may have an earlier one */
    ATOMIC(bool) is_failing;   /* nothing unclaimed will be delivered. relaxed: it saves work */
    ATOMIC(bool) is_withdrawn; /* so new work must be advertised (T1) */

    CACHE_ALIGNED ATOMIC(uint64_t) claimed;
    CACHE_ALIGNED ATOMIC(uint64_t) pushed;
    CACHE_ALIGNED uint64_t released;
    struct owned_team owned;
};

static inline struct report *report_at(const skua_stream *stream, uint64_t number)
{
    return &stream->reports[number % stream->config.window];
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
void window_prefetch(const skua_stream *stream, uint64_t begin, uint64_t end);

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

/* For work that has been stored with seq_cst. */
static inline void window_advertise(skua_stream *stream)
{
    /* seq_cst, both: pair with withdraw(). Either we see the flag, or its setter sees our work. */
    if (LOAD(stream->is_withdrawn, SEQ_CST)) {
        STORE(stream->is_withdrawn, false, SEQ_CST);
        GUARDED(team_advertise(stream->owned.team));
    }
}

/* Map a batch, if there is one or one can be stolen before is_needed(stream), which must be true
 * whenever the team is wanted. False if there is no work, or another member is watching for it. */
bool window_work(skua_stream *stream, struct stream_participant *participant,
                 bool (*is_needed)(void *stream));

/* The team's work. */
void window_help(void *work);
