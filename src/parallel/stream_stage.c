#include "parallel/stream_stage.h"

#include "os/inlining.h"
#include "parallel/stream_range.h"
#include "sched/span.h"
#include "sched/steal/join.h"
#include "sync/spin.h"
#include "sync/tuning.h"

#define HELD (UINT64_C(1) << 63) /* in a serial stage's position */

/* Load the stage's position. True if it is not held, and items wait there. */
static bool find_work(struct stage *stage, uint64_t *position)
{
    *position = LOAD(stage->inlet.claimed, SEQ_CST); /* pairs with stage_serve() (M7) */
    return !(*position & HELD) && !run_is_empty(inlet_peek(&stage->inlet, *position, 1));
}

bool stage_has_work(struct stage *stage)
{
    uint64_t position;
    return find_work(stage, &position);
}

/* --- Running a batch --- */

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
static bool is_overdue(uint64_t done, int64_t start)
{
    return done % STREAM_ITEMS_PER_TIME_CHECK == 0 && coarse_clock_now() - start > STREAM_BATCH_NS;
}

/* The owner is woken for what it can deliver, and for a batch that has met a failure or the end. */
static ALWAYS_INLINED void hand_on(skua_stream *stream, struct stage *stage, struct run passed,
                                   bool is_cut_short)
{
    struct stage *next = stage + 1;
    if (!run_is_empty(passed))
        inlet_put(&next->inlet, passed);
    if (next != stream->delivery)
        stage_advertise(stream, next);
    if (next == stream->delivery || is_cut_short)
        join_wake_owner(stream->owned.team);
}

/* Call the stage for up to `most` items from `passed->begin`, and extend `passed` by those that
 * succeed. All but the first are taken from our `range`, unless it is NULL. False if that has met a
 * failure or the stream's end. */
static ALWAYS_INLINED bool call_stage(skua_stream *stream, struct stage *stage,
                                      struct stream_participant *own, struct run *passed,
                                      uint64_t most, uint64_t *range, int64_t start)
{
    void *place = place_at(stream, passed->begin);
    window_prefetch(stream, place, most);
    for (uint64_t done = 0; !window_has_ended(stream); place = place_after(stream, place)) {
        own->has_used_scratch = true;
        int code = stage->fn(item_in(stream, place), own->scratch, stage->arg);
        if (code != 0) {
            window_fail(stream, passed->end, code);
            break;
        }
        passed->end++;
        if (++done == most || is_overdue(done, start) || (range && !take_next(own, range)))
            return true;
    }
    return false;
}

/* Run a batch from the front of `run`. Returns the end of the items that have passed or been
 * dropped. */
static ALWAYS_INLINED uint64_t run_batch(skua_stream *stream, struct stage *stage,
                                         struct stream_participant *own, struct run run,
                                         uint64_t *range)
{
    struct stage_view *view = &own->views[stage->index];
    bool is_timed = stream->longest_batch > 1;
    int64_t start = is_timed ? clock_now() : 0;
    struct run passed = {run.begin, run.begin};
    bool has_passed = !window_dooms(stream, run.begin) &&
                      call_stage(stream, stage, own, &passed,
                                 least(view->batch_size, run.end - run.begin), range, start);
    if (range && !has_passed)
        STORE(own->range, 0, RELAXED); /* relaxed: a thief that comes first only wastes its time */
    hand_on(stream, stage, passed, !has_passed);
    if (is_timed && has_passed)
        view->batch_size = next_batch_size(stream, passed.end - run.begin, clock_now() - start);
    return has_passed ? passed.end : run.end;
}

static NOT_INLINED uint64_t run_named_batch(skua_stream *stream, struct stage *stage,
                                            struct stream_participant *own, struct run run,
                                            uint64_t *range)
{
    struct span span =
        span_begin(team_sched(stream->owned.team), ACTIVITY_TEAM, (uintptr_t)stage->fn);
    uint64_t end = run_batch(stream, stage, own, run, range);
    span_end_named(span, stage->name);
    return end;
}

static ALWAYS_INLINED uint64_t run_items(skua_stream *stream, struct stage *stage,
                                         struct stream_participant *own, struct run run,
                                         uint64_t *range)
{
    return stage->name ? run_named_batch(stream, stage, own, run, range)
                       : run_batch(stream, stage, own, run, range);
}

/* --- Parallel stages --- */

void stage_run_batch(skua_stream *stream, struct stream_participant *own, struct batch batch)
{
    struct run run = {batch.begin, batch.begin + 1 + range_count(batch.rest)};
    run_items(stream, &stream->stages[range_tag(batch.rest)], own, run, &batch.rest);
}

/* Take the first item, and put any others in our range, which must then be empty. */
static ALWAYS_INLINED struct batch begin_batch(skua_stream *stream, struct stream_participant *own,
                                               size_t stage_index, struct run run, bool is_slow)
{
    uint64_t others = run.end - run.begin - 1;
    struct batch batch = {run.begin, range_make(run.begin + 1, others, is_slow, stage_index)};
    if (others > 0) {
        /* seq_cst: pairs with find_victim() (M4), and with stage_steal_half() for the items. */
        STORE(own->range, batch.rest, SEQ_CST);
        window_advertise(stream);
    }
    return batch;
}

static uint64_t first_of(skua_stream *stream, uint64_t range)
{
    /* relaxed: its items were pushed before we got the range, and are not released. */
    return range_first(range, LOAD(*window_pushed(stream), RELAXED));
}

bool stage_resume(skua_stream *stream, struct stream_participant *own)
{
    /* relaxed, here and in take_next(): the items were published to the participant's holder. */
    for (uint64_t range = LOAD(own->range, RELAXED); range_count(range) > 0;) {
        if (window_has_ended(stream))
            break;
        if (CAS(own->range, range, range_without_first(range), RELAXED)) {
            stage_run_batch(stream, own,
                            (struct batch){first_of(stream, range), range_without_first(range)});
            return true;
        }
    }
    return false;
}

/* Our share of the items that have come in order, up to `most`. */
static ALWAYS_INLINED bool claim_share(struct inlet *inlet, struct stage_view *view, uint64_t most,
                                       struct run *run)
{
    size_t members = inlet->shape.members;
    for (struct losses losses = {0};; spin_after_loss(&losses, inlet->shape.members)) {
        /* relaxed: `arrived` publishes the items, and a stale position only errs towards work. */
        uint64_t begin = LOAD(inlet->claimed, RELAXED);
        /* The owner may write that line for every item. acquire: pairs with inlet_put(). */
        if (view->arrived_seen < begin + most * members)
            view->arrived_seen = LOAD(inlet->arrived, ACQUIRE);
        if (view->arrived_seen <= begin)
            return false;
        uint64_t share = (view->arrived_seen - begin + members - 1) / members;
        *run = (struct run){begin, begin + least(share, most)};
        if (CAS(inlet->claimed, begin, run->end, RELAXED))
            return true;
    }
}

/* Up to `most` items from the oldest run of a queue. That run was sized for the stage before. If
 * this one is slower, its oldest items would otherwise be left to one member. */
static bool claim_run(struct inlet *inlet, uint64_t most, struct run *run)
{
    for (struct losses losses = {0};; spin_after_loss(&losses, inlet->shape.members)) {
        /* seq_cst: pairs with the swap, so that we see the cells as their last takers did. */
        uint64_t position = LOAD(inlet->claimed, SEQ_CST);
        struct run seen = inlet_peek(inlet, position, 1);
        if (run_is_empty(seen))
            return false;
        *run = (struct run){seen.begin, seen.begin + least(seen.end - seen.begin, most)};
        uint64_t next = inlet_advance(inlet, position, seen, run->end);
        if (CAS(inlet->claimed, position, next, SEQ_CST))
            return true;
    }
}

bool stage_claim(skua_stream *stream, struct stage *stage, struct stream_participant *own)
{
    struct inlet *inlet = &stage->inlet;
    struct stage_view *view = &own->views[stage->index];
    /* relaxed: only we fill our range. */
    bool has_range = range_count(LOAD(own->range, RELAXED)) > 0;
    uint64_t most = has_range ? 1 : view->batch_size;
    struct run run;
    if (window_has_ended(stream) ||
        !(inlet->kind == INLET_COUNT ? claim_share(inlet, view, most, &run)
                                     : claim_run(inlet, most, &run)))
        return false;
    uint64_t rest = begin_batch(stream, own, stage->index, run, false).rest;
    run_items(stream, stage, own, run, has_range ? NULL : &rest);
    return true;
}

bool stage_steal_half(skua_stream *stream, struct stream_participant *own,
                      struct stream_participant *victim, uint64_t seen, struct batch *batch)
{
    uint64_t range = LOAD(victim->range, RELAXED); /* relaxed: the swap checks it */
    do {
        if (range_count(range) == 0 || !range_has_same_end(range, seen))
            return false;
    } while (!CAS(victim->range, range, range_after_steal(range),
                  ACQUIRE)); /* pairs with begin_batch() */

    uint64_t first = first_of(stream, range);
    struct run taken = {first + range_count(range_after_steal(range)), first + range_count(range)};
    own->views[range_tag(range)].batch_size = 1;
    *batch = begin_batch(stream, own, range_tag(range), taken, true);
    return true;
}

/* --- Serial stages --- */

bool stage_serve(skua_stream *stream, struct stage *stage, struct stream_participant *own,
                 stay_fn *may_stay)
{
    struct inlet *inlet = &stage->inlet;
    uint64_t position;
    do {
        if (!find_work(stage, &position) || window_has_ended(stream))
            return false;
    } while (!CAS(inlet->claimed, position, position | HELD, ACQUIRE)); /* pairs with the store */

    do {
        struct run run = inlet_peek(inlet, position, own->views[stage->index].batch_size);
        if (run_is_empty(run))
            break;
        uint64_t end = run_items(stream, stage, own, run, NULL);
        position = inlet_advance(inlet, position, run, end);
    } while (may_stay && !window_has_ended(stream) && may_stay(stream, own));

    /* seq_cst: pairs with find_work(). Either we see the items that have come, or their giver sees
     * the stage free (M7). The next holder sees what our calls wrote. */
    STORE(inlet->claimed, position, SEQ_CST);
    stage_advertise(stream, stage);
    return true;
}
