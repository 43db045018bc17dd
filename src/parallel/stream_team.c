#include "parallel/stream_team.h"

#include "os/inlining.h"
#include "parallel/stream_range.h"
#include "parallel/stream_stage.h"
#include "sync/spin.h"
#include "sync/tuning.h"

/* Run a batch at a parallel stage. What we have claimed there comes before new items. */
static ALWAYS_INLINED bool work_in_parallel(skua_stream *stream, struct stage *stage,
                                            struct stream_participant *own)
{
    uint64_t range = LOAD(own->range, RELAXED); /* relaxed: only we fill it */
    bool has_rest_here = range_count(range) > 0 && range_tag(range) == stage->index;
    return (has_rest_here && stage_resume(stream, own)) || stage_claim(stream, stage, own);
}

/* --- With nothing to claim (M4) --- */

static void withdraw(skua_stream *stream)
{
    team_withdraw(stream->owned.team);
    STORE(stream->is_withdrawn, true, SEQ_CST); /* pairs with window_advertise() */
}

static bool has_unclaimed(skua_stream *stream)
{
    for (size_t i = 0; i < stream->stage_count; i++)
        if (stage_has_work(&stream->stages[i]))
            return !window_has_ended(stream);
    return false;
}

/* The first participant after `last`, in a circle, whose range is not empty. NULL if none. */
static struct stream_participant *find_victim(skua_stream *stream, struct stream_participant *last,
                                              uint64_t *range)
{
    struct stream_participant *each = last;
    do {
        each = stream_participant_next(each);
        each = each ? each : stream->owners_participant;
        *range = LOAD(each->range, SEQ_CST); /* pairs with begin_batch() */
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

/* False if there is no work, or another member is watching for it. */
static bool withdraw_and_watch(skua_stream *stream, struct stream_participant *own,
                               bool (*is_needed)(void *stream))
{
    if (!team_is_wanted(stream->owned.team))
        return false;
    withdraw(stream);
    struct batch batch;
    bool has_stolen = false;
    for (struct stream_participant *victim = own; !has_stolen && !has_unclaimed(stream);) {
        uint64_t range;
        if (!(victim = find_victim(stream, victim, &range)))
            return false;
        if (!range_is_slow(range) && !await_holder(stream, is_needed))
            break;
        has_stolen = stage_steal_half(stream, own, victim, range, &batch);
    }
    window_advertise(stream); /* as we stop watching */
    if (has_stolen)
        stage_run_batch(stream, own, batch);
    return true;
}

/* --- The owner --- */

/* It waits for a delivery, so it takes the last stage that has items. If it has no help, a batch
 * then passes every stage before the next begins. It keeps a serial stage for only one batch,
 * because its pushes and deliveries are a serial stage already. */
bool stream_work_as_owner(skua_stream *stream, bool (*is_needed)(void *stream))
{
    struct stream_participant *own = stream->owners_participant;
    for (size_t i = stream->stage_count; i-- > 0;) {
        struct stage *stage = &stream->stages[i];
        if (stage->is_serial ? stage_serve(stream, stage, own, NULL)
                             : work_in_parallel(stream, stage, own))
            return true;
    }
    return withdraw_and_watch(stream, own, is_needed);
}

/* --- Helpers --- */

static bool is_wanted(void *work)
{
    skua_stream *stream = work;
    return team_is_wanted(stream->owned.team);
}

/* Those beyond the usual members stand in for one that blocks, and make way when it is back. */
static bool helper_may_stay(skua_stream *stream, const struct stream_participant *own)
{
    return !(own->index >= stream->members && sched_is_crowded(team_sched(stream->owned.team))) &&
           !team_is_called_away(stream->owned.team);
}

/* Serial stages come first, because the time for which one stands still cannot be made up. Among
 * those of a kind, later ones do, as they bring items nearer to their release. */
static bool work_as_helper(skua_stream *stream, struct stream_participant *own)
{
    struct stage *stages = stream->stages;
    for (size_t i = stream->stage_count; i-- > 0;)
        if (stages[i].is_serial && stage_serve(stream, &stages[i], own, helper_may_stay))
            return true;
    for (size_t i = stream->stage_count; i-- > 0;)
        if (!stages[i].is_serial && work_in_parallel(stream, &stages[i], own))
            return true;
    return withdraw_and_watch(stream, own, is_wanted);
}

void stream_help(void *work)
{
    skua_stream *stream = work;
    struct stream_participant *own;
    for (struct backoff backoff = {0};
         !(own = stream_participant_take(stream->owners_participant,
                                         window_participant_layout(stream)));
         backoff_wait(&backoff))
        if (!is_wanted(stream) || team_is_called_away(stream->owned.team))
            return; /* to leave sooner would only be to join again */
    while (work_as_helper(stream, own) && helper_may_stay(stream, own))
        continue;
    stream_participant_give_up(own);
}
