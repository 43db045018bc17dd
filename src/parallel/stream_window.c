#include "parallel/stream_window.h"

#include "os/cache.h"
#include "parallel/stream_range.h"
#include "sched/steal/join.h"
#include "sync/spin.h"
#include "sync/tuning.h"

#define PREFETCHED_BYTES (32 * CACHE_LINE)

/* The start of a batch: an item that its member has taken, and the range that follows it. */
struct batch {
    uint64_t begin;
    uint64_t rest;
};

void window_prefetch(const skua_stream *stream, uint64_t begin, uint64_t end)
{
    size_t step = stream->item_stride < CACHE_LINE ? CACHE_LINE / stream->item_stride : 1;
    for (uint64_t i = 0; i < end - begin && i * stream->item_stride < PREFETCHED_BYTES; i += step)
        cache_claim(place_at(stream, begin + i));
}

bool window_notice_end(skua_stream *stream)
{
    if (!stop_is_raised(&stream->owned.stop_scope.stop))
        return false;
    if (stream->deadline != NEVER && clock_now() >= stream->deadline)
        owned_team_end(&stream->owned, SKUA_TIMEOUT, 0);
    return true;
}

static bool is_open(skua_stream *stream)
{
    return !LOAD(stream->is_failing, RELAXED) && !window_has_ended(stream);
}

/* --- Starting a batch --- */

/* Take the first of `count` items, and put the rest in our range, which is empty. */
static struct batch hold(skua_stream *stream, struct stream_participant *own, uint64_t begin,
                         uint64_t count, bool is_slow)
{
    struct batch batch = {begin, range_make(begin + 1, count - 1, is_slow)};
    if (count > 1) {
        /* seq_cst: pairs with find_victim() (M4), and with steal_half() for the items. */
        STORE(own->range, batch.rest, SEQ_CST);
        window_advertise(stream);
    }
    return batch;
}

static uint64_t first_of(skua_stream *stream, uint64_t range)
{
    /* relaxed: its claim happened before we got the range, and its items are not released. */
    return range_first(range, LOAD(stream->claimed, RELAXED));
}

/* Go on with what an earlier batch has left in our range. */
static bool resume(skua_stream *stream, struct stream_participant *own, struct batch *batch)
{
    /* relaxed, here and in take_next(): the items were published to the participant's holder. */
    for (uint64_t range = LOAD(own->range, RELAXED); range_count(range) > 0;) {
        if (window_has_ended(stream))
            break;
        if (CAS(own->range, range, range_without_first(range), RELAXED)) {
            *batch = (struct batch){first_of(stream, range), range_without_first(range)};
            return true;
        }
    }
    return false;
}

static bool claim(skua_stream *stream, struct stream_participant *own, struct batch *batch)
{
    size_t members = stream->members;
    /* relaxed: `pushed` publishes the items, and a stale count only errs towards work. */
    uint64_t begin = LOAD(stream->claimed, RELAXED);
    while (is_open(stream)) {
        /* The owner writes that line for every item. acquire: pairs with publish(). */
        if (own->pushed_seen < begin + own->batch_size * members)
            own->pushed_seen = LOAD(stream->pushed, ACQUIRE);
        if (own->pushed_seen <= begin)
            break;
        uint64_t share = (own->pushed_seen - begin + members - 1) / members;
        uint64_t count = share < own->batch_size ? share : own->batch_size;
        if (CAS(stream->claimed, begin, begin + count, RELAXED)) {
            *batch = hold(stream, own, begin, count, false);
            return true;
        }
    }
    return false;
}

/* Of what is left of `seen`. */
static bool steal_half(skua_stream *stream, struct stream_participant *own,
                       struct stream_participant *victim, uint64_t seen, struct batch *batch)
{
    uint64_t range = LOAD(victim->range, RELAXED); /* relaxed: the swap checks it */
    do {
        if (range_count(range) == 0 || !range_has_same_end(range, seen))
            return false;
    } while (!CAS(victim->range, range, range_after_steal(range), ACQUIRE)); /* pairs with hold() */

    uint32_t kept = range_count(range_after_steal(range));
    own->batch_size = 1;
    *batch = hold(stream, own, first_of(stream, range) + kept, range_count(range) - kept, true);
    return true;
}

/* --- Mapping it --- */

/* Given that the last `size` items took `elapsed_ns`. */
static uint32_t next_batch_size(const skua_stream *stream, uint64_t size, int64_t elapsed_ns)
{
    uint64_t next = size * STREAM_BATCH_GROWTH;
    if (elapsed_ns > STREAM_BATCH_NS / STREAM_BATCH_GROWTH)
        next = size * STREAM_BATCH_NS / (uint64_t)elapsed_ns;
    return next < stream->longest_batch ? (uint32_t)next + (next == 0) : stream->longest_batch;
}

/* False if a thief has been there, which shows that the batch has lasted too long. */
static bool take_next(struct stream_participant *own, uint64_t *range)
{
    uint64_t expected = *range;
    *range = range_without_first(expected);
    return CAS(own->range, expected, *range, RELAXED);
}

/* No thief comes while all are busy, but deliveries and jobs must not wait for a slow batch. */
static bool is_overdue(uint64_t mapped, int64_t start)
{
    return mapped % STREAM_ITEMS_PER_TIME_CHECK == 0 &&
           coarse_clock_now() - start > STREAM_BATCH_NS;
}

static void map_batch(skua_stream *stream, struct stream_participant *own, struct batch batch)
{
    struct report *report = report_at(stream, batch.begin);
    uint64_t most = least(own->batch_size, 1 + range_count(batch.rest));
    window_prefetch(stream, batch.begin, batch.begin + most);

    bool is_timed = stream->longest_batch > 1;
    int64_t start = is_timed ? clock_now() : 0;
    uint64_t mapped = 0;
    int code = 0;
    for (void *place = place_at(stream, batch.begin); !window_has_ended(stream);
         place = place_after(stream, place)) {
        own->has_mapped = true;
        code = stream->config.map(item_in(stream, place), own->scratch, stream->config.arg);
        if (++mapped == most || code != 0 || is_overdue(mapped, start) ||
            !take_next(own, &batch.rest))
            break;
    }
    if (code != 0) {
        STORE(stream->is_failing, true, RELAXED);
        STORE(own->range, 0, RELAXED); /* relaxed: a thief that comes first only wastes its time */
    }
    report->code = code;
    /* seq_cst: pairs with oldest_end(), for the results and for the owner's decision to sleep. */
    STORE(report->end, batch.begin + mapped, SEQ_CST);
    join_wake_owner(stream->owned.team);
    if (is_timed)
        own->batch_size = next_batch_size(stream, mapped, clock_now() - start);
}

/* --- With nothing to claim (M4) --- */

static void withdraw(skua_stream *stream)
{
    team_withdraw(stream->owned.team);
    STORE(stream->is_withdrawn, true, SEQ_CST); /* pairs with window_advertise() */
}

static bool has_unclaimed(skua_stream *stream)
{
    /* relaxed: as in claim(). seq_cst: pairs with publish(), as the look after a withdrawal. */
    return LOAD(stream->claimed, RELAXED) < LOAD(stream->pushed, SEQ_CST) && is_open(stream);
}

/* The first participant after `last`, in a circle, whose range is not empty. NULL if none. */
static struct stream_participant *find_victim(skua_stream *stream, struct stream_participant *last,
                                              uint64_t *range)
{
    struct stream_participant *each = last;
    do {
        each = stream_participant_next(each);
        each = each ? each : stream->owners_participant;
        *range = LOAD(each->range, SEQ_CST); /* pairs with hold() */
        if (range_count(*range) > 0)
            return window_has_ended(stream) ? NULL : each;
    } while (each != last);
    return NULL;
}

/* Give a holder time to finish, without disturbing it. False if we are needed first. */
static bool await_holder(skua_stream *stream, bool (*is_needed)(void *stream))
{
    for (struct spin spin = spin_begin(); !is_needed(stream); spin_turn(&spin))
        if (spin_exceeds(&spin, STREAM_STEAL_AFTER_NS))
            return true;
    return false;
}

/* As window_work(). */
static bool withdraw_and_watch(skua_stream *stream, struct stream_participant *own,
                               bool (*is_needed)(void *stream))
{
    withdraw(stream);
    struct batch batch;
    bool has_stolen = false;
    for (struct stream_participant *victim = own; !has_stolen && !has_unclaimed(stream);) {
        uint64_t range;
        if (!(victim = find_victim(stream, victim, &range)))
            return false;
        if (!range_is_slow(range) && !await_holder(stream, is_needed))
            break;
        has_stolen = steal_half(stream, own, victim, range, &batch);
    }
    window_advertise(stream); /* as we stop watching */
    if (has_stolen)
        map_batch(stream, own, batch);
    return true;
}

bool window_work(skua_stream *stream, struct stream_participant *participant,
                 bool (*is_needed)(void *stream))
{
    struct batch batch;
    if (!resume(stream, participant, &batch) && !claim(stream, participant, &batch))
        return team_is_wanted(stream->owned.team) &&
               withdraw_and_watch(stream, participant, is_needed);
    map_batch(stream, participant, batch);
    return true;
}

/* --- Helpers --- */

static bool is_wanted(void *work)
{
    skua_stream *stream = work;
    return team_is_wanted(stream->owned.team);
}

/* Those beyond the usual members stand in for one that blocks, and make way when it is back. */
static bool should_leave(skua_stream *stream, const struct stream_participant *own)
{
    return (own->index >= stream->members && sched_is_crowded(team_sched(stream->owned.team))) ||
           team_is_called_away(stream->owned.team);
}

void window_help(void *work)
{
    skua_stream *stream = work;
    struct stream_participant *own;
    for (struct backoff backoff = {0};
         !(own = stream_participant_take(stream->owners_participant, stream->config.scratch_size));
         backoff_wait(&backoff))
        if (!is_wanted(stream) || team_is_called_away(stream->owned.team))
            return; /* to leave sooner would only be to join again */
    while (window_work(stream, own, is_wanted) && !should_leave(stream, own))
        continue;
    stream_participant_give_up(own);
}
