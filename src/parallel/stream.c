/* stream.c: what a stream's owner does: create, push, deliver, wait and destroy. */
#include "parallel/stream.h"

#include "os/guard.h"
#include "parallel/loop.h"
#include "parallel/stream_range.h"
#include "parallel/stream_stage.h"
#include "parallel/stream_team.h"
#include "sched/park.h"
#include "sched/span.h"
#include "sched/steal/join.h"
#include "sync/tuning.h"

#include <assert.h>
#include <string.h>

#define WINDOW_PER_PARTICIPANT 256

static uint64_t unreleased(skua_stream *stream)
{
    return LOAD(*window_pushed(stream), RELAXED) - stream->released; /* relaxed: our own */
}

static uint64_t oldest_end(skua_stream *stream)
{
    return LOAD(*stream->oldest_report, SEQ_CST); /* pairs with inlet_put() */
}

/* Whether the oldest item has passed every stage, or has failed in one. */
static bool is_oldest_ready(skua_stream *stream)
{
    return oldest_end(stream) > stream->released || window_failure_at(stream, stream->released);
}

static void release_oldest(skua_stream *stream)
{
    if (stream->config.release)
        stream->config.release(item_in(stream, stream->oldest_place), stream->config.arg);
    stream->released++;
    stream->oldest_report++;
    stream->oldest_place = place_after(stream, stream->oldest_place);
    if (stream->oldest_place == stream->items)
        stream->oldest_report = stream->delivery->inlet.cells;
}

static int deliver_oldest(skua_stream *stream)
{
    const skua_stream_config *config = &stream->config;
    return config->deliver ? config->deliver(item_in(stream, stream->oldest_place), config->arg)
                           : 0;
}

/* False if the stream has ended. A call that was told to stop may have left its item unfinished, or
 * have failed for that reason, so that is checked after its result has been read. */
static bool deliver_ready(skua_stream *stream)
{
    for (uint64_t end; (end = oldest_end(stream)) > stream->released;) {
        window_prefetch(stream, stream->oldest_place, end - stream->released);
        while (stream->released < end) {
            if (window_has_ended(stream))
                return false;
            int code = deliver_oldest(stream);
            if (code != 0)
                owned_team_end(&stream->owned, SKUA_FAILED, code);
            release_oldest(stream);
        }
    }
    int code = window_failure_at(stream, stream->released);
    if (window_has_ended(stream))
        return false;
    if (code != 0) {
        owned_team_end(&stream->owned, SKUA_FAILED, code);
        release_oldest(stream);
    }
    return code == 0;
}

/* An end needs no wake-up of its own: the helpers then cut their batches short, and wake us as
 * they do so or leave. */
static bool needs_owner(void *work)
{
    skua_stream *stream = work;
    return is_oldest_ready(stream) || team_is_wanted(stream->owned.team) ||
           stop_is_raised(&stream->owned.stop_scope.stop);
}

static void work_or_wait(skua_stream *stream)
{
    struct sealed_frame turn;
    team_begin_turn(stream->owned.team, &turn);
    if (!stream_work_as_owner(stream, needs_owner))
        join_team_until(stream->owned.team, needs_owner, stream, stream->owned.stop_scope.deadline);
    team_end_turn(stream->owned.team, &turn);
}

/* Deliver and help until at most `most` items are left. False if the stream ends first. */
static bool work_down_to(skua_stream *stream, uint64_t most)
{
    while (deliver_ready(stream)) {
        if (unreleased(stream) <= most)
            return true;
        work_or_wait(stream);
    }
    owned_team_end(&stream->owned, SKUA_STOPPED, 0); /* if nothing else has ended it */
    return false;
}

/* Once it has ended, or is empty for good. */
static void release_the_rest(skua_stream *stream)
{
    struct span span = span_begin(team_sched(stream->owned.team), ACTIVITY_TEAM, 0);
    do
        team_withdraw(stream->owned.team);
    while (!join_team(stream->owned.team, NEVER));
    span_end_named(span, team_name(stream->owned.team));
    while (unreleased(stream) > 0)
        release_oldest(stream);
}

static size_t pushed_size(const skua_stream_config *config)
{
    return config->item_size > 0 ? config->item_size : sizeof(void *);
}

static void publish(skua_stream *stream, const void *bytes)
{
    uint64_t number = LOAD(*window_pushed(stream), RELAXED); /* relaxed: our own */
    memcpy(stream->next_place, bytes, pushed_size(&stream->config));
    stream->next_place = place_after(stream, stream->next_place);
    inlet_count_to(&stream->stages[0].inlet, number + 1);
    stage_advertise(stream, &stream->stages[0]);
}

/* Most pushes call nothing of the program's, and so need not pay for a guard. */
static bool can_push_at_once(skua_stream *stream)
{
    return unreleased(stream) < stream->config.window && !is_oldest_ready(stream) &&
           !window_has_ended(stream);
}

skua_status skua_stream_push(skua_stream *stream, void *item)
{
    const void *bytes = stream && stream->config.item_size == 0 ? (const void *)&item : item;
    skua_status status = stream && bytes ? owned_team_begin_call(&stream->owned) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    bool is_open = can_push_at_once(stream);
    if (!is_open)
        GUARDED(is_open = work_down_to(stream, stream->config.window - 1));
    if (is_open)
        publish(stream, bytes);
    else
        status = owned_team_read_outcome(&stream->owned, NULL);
    stream->owned.is_in_call = false;
    return status;
}

/* Deliver or release every item. */
static skua_status drain(skua_stream *stream, int *code)
{
    if (work_down_to(stream, 0))
        return SKUA_OK;
    release_the_rest(stream);
    return owned_team_read_outcome(&stream->owned, code);
}

skua_status skua_stream_flush(skua_stream *stream, int *code)
{
    if (code)
        *code = 0;
    skua_status status = stream ? owned_team_begin_call(&stream->owned) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    GUARDED(status = drain(stream, code));
    stream->owned.is_in_call = false;
    return status;
}

void skua_stream_cancel(skua_stream *stream)
{
    if (stream && !owned_team_is_inherited(&stream->owned))
        owned_team_end(&stream->owned, SKUA_CANCELLED, 0);
}

static void free_stream(skua_stream *stream)
{
    free(stream->items);
    for (size_t i = 0; i <= stream->stage_count; i++)
        inlet_destroy(&stream->stages[i].inlet);
    stream_participants_free(stream->owners_participant);
    free(stream);
}

static void destroy(skua_stream *stream)
{
    skua_status status = owned_team_begin_call(&stream->owned);
    assert(status == SKUA_OK && "skua_stream_destroy: only the creator may, not from a callback");
    (void)status;
    work_down_to(stream, 0);
    release_the_rest(stream);
    for (struct stream_participant *each = stream->owners_participant; each;
         each = stream_participant_next(each))
        if (each->has_used_scratch && stream->config.release_scratch)
            stream->config.release_scratch(each->scratch, stream->config.arg);

    owned_team_close(&stream->owned, &(skua_job){.arg = stream->config.arg});
    free_stream(stream);
}

void skua_stream_destroy(skua_stream *stream)
{
    if (stream && !owned_team_is_inherited(&stream->owned))
        GUARDED(destroy(stream));
}

static bool connect_stages(skua_stream *stream, const skua_stage *stages)
{
    struct inlet_shape shape = {stream->config.window, stream->members, window_pushed(stream)};
    bool comes_in_order = true;
    for (size_t i = 0; i < stream->stage_count; i++) {
        const skua_stage *given = &stages[i];
        struct stage *stage = &stream->stages[i];
        stage->fn = given->fn;
        stage->arg = given->arg ? given->arg : stream->config.arg;
        stage->name = given->name;
        stage->index = i;
        stage->is_serial = given->mode != SKUA_PARALLEL;

        enum inlet_kind kind = comes_in_order                        ? INLET_COUNT
                               : given->mode == SKUA_SERIAL_IN_ORDER ? INLET_REPORTS
                                                                     : INLET_QUEUE;
        if (!inlet_init(&stage->inlet, kind, shape))
            return false;
        comes_in_order = stage->is_serial && kind != INLET_QUEUE;
    }
    return inlet_init(&stream->delivery->inlet, INLET_REPORTS, shape);
}

static bool lay_out(skua_stream *stream, struct sched *sched)
{
    skua_stream_config *config = &stream->config;
    stream->members = loop_participants(sched, config->max_participants);
    if (config->window == SKUA_AUTO)
        config->window = WINDOW_PER_PARTICIPANT * stream->members;
    size_t longest = config->window / (STREAM_BATCHES_PER_PARTICIPANT * stream->members);
    stream->longest_batch = (uint32_t)least(longest + (longest == 0), RANGE_LONGEST);

    stream->item_stride = aligned_for_any_type(pushed_size(config));
    stream->items = memory_array(config->window, stream->item_stride);
    stream->owners_participant = stream_participant_make(0, window_participant_layout(stream));
    if (!stream->items || !stream->owners_participant)
        return false;
    stream->items_end = stream->items + config->window * stream->item_stride;
    return true;
}

skua_stream *stream_create(struct sched *sched, const skua_stream_config *config,
                           struct failure_sink sink)
{
    const skua_stage map = {.fn = config->map};
    size_t stage_count = config->map ? 1 : config->stage_count;
    skua_stream *stream = memory_lines(sizeof *stream + (stage_count + 1) * sizeof(struct stage));
    if (!stream)
        return NULL;
    stream->config = *config;
    stream->config.stages = NULL;
    stream->stage_count = stage_count;
    stream->delivery = &stream->stages[stage_count];
    struct team *team = NULL;
    size_t max_helpers = least(config->max_participants - 1, SKUA_MAX_THREADS); /* 0 wraps round */
    if (lay_out(stream, sched) && connect_stages(stream, config->map ? &map : config->stages))
        team = team_open(sched, "stream", max_helpers, stream_help, stream);
    if (!team) {
        free_stream(stream);
        return NULL;
    }
    stream->oldest_place = stream->next_place = stream->items;
    stream->oldest_report = stream->delivery->inlet.cells;
    stream->deadline = deadline_after(config->timeout_ns);
    owned_team_init(&stream->owned, team, stream->deadline, sink);
    STORE(stream->is_withdrawn, true, RELAXED); /* relaxed: not shared yet */
    return stream;
}
