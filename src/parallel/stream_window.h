/* stream_window.h: a stream's ring of one window, and the team that maps it in batches.
 *
 * Items are numbered from 0, and  released <= claimed <= pushed <= released + window.
 *
 * M1  The owner alone pushes, delivers and releases. Between its claim and its report, a batch's
 *     items belong to the member that claimed it.
 * M2  Batches are claimed in order and with no gap, and each is reported at its first item. So the
 *     owner, which delivers whole batches, has one report to watch: the one at `released`.
 * M3  A report from an earlier lap ends at or before the item that now has its place, so none
 *     needs clearing.
 */
#pragma once

#include "parallel/owned_team.h"

#include <skua/stream.h>
#include <stdalign.h>

struct report {
    ATOMIC(uint64_t) end; /* of the items that were mapped */
    int code;             /* of the last of them */
};

struct stream_participant {
    ATOMIC(bool) taken;
    bool has_mapped;
    uint32_t batch_size;
    uint64_t pushed_seen;
    alignas(max_align_t) unsigned char scratch[];
};

struct skua_stream {
    skua_stream_config config; /* with the window resolved */
    size_t members;            /* how many threads share the work */
    /* One more if the config allows, to stand in for an owner that blocks. */
    size_t participant_count;
    unsigned char *items;
    struct report *reports;
    unsigned char *participants; /* the first is the owner's */
    size_t item_stride;
    size_t participant_stride;
    uint32_t longest_batch;
    int64_t deadline;          /* its own; the stop scope may have an earlier one */
    ATOMIC(bool) is_failing;   /* nothing unclaimed will be delivered. relaxed: it saves work */
    ATOMIC(bool) is_withdrawn; /* so a push must advertise (T1) */

    CACHE_ALIGNED ATOMIC(uint64_t) claimed;
    CACHE_ALIGNED ATOMIC(uint64_t) pushed;
    CACHE_ALIGNED uint64_t released;
    struct owned_team owned;
};

static inline struct stream_participant *participant_at(const skua_stream *stream, size_t index)
{
    return (struct stream_participant *)(void *)(stream->participants +
                                                 index * stream->participant_stride);
}

static inline struct report *report_at(const skua_stream *stream, uint64_t number)
{
    return &stream->reports[number % stream->config.window];
}

static inline void *place_at(const skua_stream *stream, uint64_t number)
{
    return stream->items + number % stream->config.window * stream->item_stride;
}

static inline void *item_at(const skua_stream *stream, uint64_t number)
{
    void *place = place_at(stream, number);
    return stream->config.item_size > 0 ? place : *(void **)place;
}

/* These items are in another core's cache, and their places are about to be written here. */
void window_prefetch(const skua_stream *stream, uint64_t begin, uint64_t end);

/* This also notices the deadline, and a stop request from outside. */
bool window_has_ended(skua_stream *stream);

/* False if there was no batch to map. */
bool window_map_batch(skua_stream *stream, struct stream_participant *participant);

/* Stop asking for help. False if an item has come meanwhile. */
bool window_withdraw(skua_stream *stream);

/* The team's work. */
void window_help(void *work);
