#include "parallel/stream_window.h"

#include "os/cache.h"
#include "sched/steal/join.h"
#include "sync/tuning.h"

#define PREFETCHED_BYTES (32 * CACHE_LINE)

void window_prefetch(const skua_stream *stream, uint64_t begin, uint64_t end)
{
    size_t step = stream->item_stride < CACHE_LINE ? CACHE_LINE / stream->item_stride : 1;
    for (uint64_t i = 0; i < end - begin && i * stream->item_stride < PREFETCHED_BYTES; i += step)
        cache_claim(place_at(stream, begin + i));
}

bool window_has_ended(skua_stream *stream)
{
    /* This is asked three times for each item, and most streams have only their own request. */
    struct stop_scope *scope = &stream->owned.stop_scope;
    bool is_plain = !scope->stop.outer && scope->deadline == NEVER;
    if (!(is_plain ? stop_is_own_raised(&scope->stop) : stop_is_raised(&scope->stop)))
        return false;
    if (stream->deadline != NEVER && clock_now() >= stream->deadline)
        owned_team_end(&stream->owned, SKUA_TIMEOUT, 0);
    return true;
}

static bool is_open(skua_stream *stream)
{
    return !LOAD(stream->is_failing, RELAXED) && !window_has_ended(stream);
}

/* Claim the next batch, and return its size, which is 0 if there is none. */
static uint64_t claim_batch(skua_stream *stream, struct stream_participant *participant,
                            uint64_t *begin)
{
    size_t members = stream->members;
    /* relaxed: `pushed` publishes the items, and a stale count only errs towards work. */
    *begin = LOAD(stream->claimed, RELAXED);
    while (is_open(stream)) {
        /* The owner writes that line for every item. seq_cst: pairs with publish(). */
        if (participant->pushed_seen < *begin + participant->batch_size * members)
            participant->pushed_seen = LOAD(stream->pushed, SEQ_CST);
        if (participant->pushed_seen <= *begin)
            break;
        uint64_t share = (participant->pushed_seen - *begin + members - 1) / members;
        uint64_t size = share < participant->batch_size ? share : participant->batch_size;
        if (CAS(stream->claimed, *begin, *begin + size, RELAXED))
            return size;
    }
    return 0;
}

static bool has_unclaimed(skua_stream *stream)
{
    /* The orderings are those of claim_batch(). */
    return LOAD(stream->claimed, RELAXED) < LOAD(stream->pushed, SEQ_CST) && is_open(stream);
}

/* Given that the last `size` items took `elapsed_ns`. */
static uint32_t next_batch_size(const skua_stream *stream, uint64_t size, int64_t elapsed_ns)
{
    uint64_t next = size * STREAM_BATCH_GROWTH;
    if (elapsed_ns > STREAM_BATCH_NS / STREAM_BATCH_GROWTH)
        next = size * STREAM_BATCH_NS / (uint64_t)elapsed_ns;
    return next < stream->longest_batch ? (uint32_t)next + (next == 0) : stream->longest_batch;
}

bool window_map_batch(skua_stream *stream, struct stream_participant *participant)
{
    uint64_t begin;
    uint64_t size = claim_batch(stream, participant, &begin);
    if (size == 0)
        return false;
    struct report *report = report_at(stream, begin);
    window_prefetch(stream, begin, begin + size);

    int64_t start = clock_now();
    uint64_t end = begin;
    int code = 0;
    for (; end < begin + size && code == 0 && !window_has_ended(stream); end++) {
        participant->has_mapped = true;
        code = stream->config.map(item_at(stream, end), participant->scratch, stream->config.arg);
    }
    if (code != 0)
        STORE(stream->is_failing, true, RELAXED);
    report->code = code;
    /* seq_cst: pairs with oldest_end(), for the results and for the owner's decision to sleep. */
    STORE(report->end, end, SEQ_CST);
    join_wake_owner(stream->owned.team);
    participant->batch_size = next_batch_size(stream, size, clock_now() - start);
    return true;
}

bool window_withdraw(skua_stream *stream)
{
    team_withdraw(stream->owned.team);
    /* seq_cst: pairs with publish(). Either it sees the flag, or we see its item. */
    STORE(stream->is_withdrawn, true, SEQ_CST);
    if (!has_unclaimed(stream))
        return true;
    team_advertise(stream->owned.team);
    return false;
}

static bool should_leave(skua_stream *stream, size_t participant_index)
{
    return team_is_called_away(stream->owned.team) ||
           (participant_index == stream->members &&
            sched_is_crowded(team_sched(stream->owned.team)));
}

void window_help(void *work)
{
    skua_stream *stream = work;
    /* There is a participant for each place in the team. acquire: pairs with its last holder's
     * release. */
    size_t index = 1;
    while (EXCHANGE(participant_at(stream, index)->taken, true, ACQUIRE))
        index = index + 1 < stream->participant_count ? index + 1 : 1;
    struct stream_participant *participant = participant_at(stream, index);
    while ((window_map_batch(stream, participant) || !window_withdraw(stream)) &&
           !should_leave(stream, index))
        continue;
    STORE(participant->taken, false, RELEASE);
}
