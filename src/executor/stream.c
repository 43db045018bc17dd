/* stream.c: the ordered map: a ring of one window, and a team that maps it in batches.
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
#include "executor/stream.h"

#include "os/cache.h"
#include "os/clock.h"
#include "os/memory.h"
#include "parallel/loop.h"
#include "parallel/pace.h"
#include "sched/sched.h"
#include "sched/team.h"
#include "sched/wait.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#define WINDOW_PER_PARTICIPANT 256

/* With fewer in a window, members would stand idle while the oldest batch is mapped. */
#define BATCHES_PER_PARTICIPANT 4

/* A batch moves more cache lines than a piece of a loop does, so it aims to last this many. */
#define PIECES_PER_BATCH 4

#define PREFETCHED_BYTES (32 * CACHE_LINE)

struct report {
    ATOMIC(uint64_t) end; /* of the items that were mapped */
    int code;             /* of the last of them */
};

struct seat {
    ATOMIC(bool) taken;
    bool has_mapped;
    uint32_t batch_size;
    uint64_t pushed_seen;
    alignas(max_align_t) unsigned char scratch[];
};

struct skua_stream {
    skua_stream_config config; /* with the window and the participants resolved */
    unsigned char *items;
    struct report *reports;
    unsigned char *seats; /* the first is the owner's */
    size_t item_stride;
    size_t seat_stride;
    struct pace pace;
    int64_t deadline;
    struct team *team;
    const struct thread_state *owner;
    struct stop stop;
    ATOMIC(uint64_t) outcome;  /* a status, above a failure code */
    ATOMIC(bool) is_failing;   /* nothing unclaimed will be delivered. relaxed: it saves work */
    ATOMIC(bool) is_withdrawn; /* so a push must advertise (T1) */

    CACHE_ALIGNED ATOMIC(uint64_t) claimed;
    CACHE_ALIGNED ATOMIC(uint64_t) pushed;
    CACHE_ALIGNED uint64_t released;
    bool in_call;
};

static struct seat *seat_at(const skua_stream *stream, size_t index)
{
    return (struct seat *)(void *)(stream->seats + index * stream->seat_stride);
}

static struct report *report_at(const skua_stream *stream, uint64_t number)
{
    return &stream->reports[number % stream->config.window];
}

static void *place_at(const skua_stream *stream, uint64_t number)
{
    return stream->items + number % stream->config.window * stream->item_stride;
}

static void *item_at(const skua_stream *stream, uint64_t number)
{
    void *place = place_at(stream, number);
    return stream->config.item_size > 0 ? place : *(void **)place;
}

/* These items are in another core's cache, and their places are about to be written here. */
static void prefetch(const skua_stream *stream, uint64_t begin, uint64_t end)
{
    size_t step = stream->item_stride < CACHE_LINE ? CACHE_LINE / stream->item_stride : 1;
    for (uint64_t i = 0; i < end - begin && i * stream->item_stride < PREFETCHED_BYTES; i += step)
        cache_claim(place_at(stream, begin + i));
}

static void end_with(skua_stream *stream, skua_status status, int code)
{
    /* relaxed: it only picks the first, and the stop request publishes it. */
    uint64_t none = 0;
    CAS(stream->outcome, none, (uint64_t)status << 32 | (uint32_t)code, RELAXED);
    stop_raise(&stream->stop);
}

static bool has_ended(skua_stream *stream)
{
    if (stream->deadline != NEVER && clock_now() >= stream->deadline)
        end_with(stream, SKUA_TIMEOUT, 0);
    return stop_is_raised(&stream->stop);
}

/* --- Any member --- */

static bool is_open(skua_stream *stream)
{
    return !LOAD(stream->is_failing, RELAXED) && !has_ended(stream);
}

/* Claim the next batch, and return its size, which is 0 if there is none. */
static uint64_t claim_batch(skua_stream *stream, struct seat *seat, uint64_t *begin)
{
    size_t members = stream->config.max_participants;
    /* relaxed: `pushed` publishes the items, and a stale count only errs towards work. */
    *begin = LOAD(stream->claimed, RELAXED);
    while (is_open(stream)) {
        /* The owner writes that line for every item. seq_cst: pairs with publish(). */
        if (seat->pushed_seen < *begin + seat->batch_size * members)
            seat->pushed_seen = LOAD(stream->pushed, SEQ_CST);
        if (seat->pushed_seen <= *begin)
            break;
        uint64_t share = (seat->pushed_seen - *begin + members - 1) / members;
        uint64_t size = share < seat->batch_size ? share : seat->batch_size;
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

/* False if there was no batch to map. */
static bool map_batch(skua_stream *stream, struct seat *seat)
{
    uint64_t begin;
    uint64_t size = claim_batch(stream, seat, &begin);
    if (size == 0)
        return false;
    struct report *report = report_at(stream, begin);
    prefetch(stream, begin, begin + size);

    int64_t start = clock_now();
    uint64_t end = begin;
    int code = 0;
    for (; end < begin + size && code == 0 && !has_ended(stream); end++) {
        seat->has_mapped = true;
        code = stream->config.map(item_at(stream, end), seat->scratch, stream->config.arg);
    }
    if (code != 0)
        STORE(stream->is_failing, true, RELAXED);
    report->code = code;
    /* seq_cst: pairs with oldest_end(), for the results and for the owner's decision to sleep. */
    STORE(report->end, end, SEQ_CST);
    lane_wake(stream->team->scope.waiter, stream->team);
    seat->batch_size =
        pace_next(&stream->pace, (uint32_t)size, (clock_now() - start) / PIECES_PER_BATCH);
    return true;
}

/* Stop asking for help. False if an item has come meanwhile. */
static bool withdraw(skua_stream *stream)
{
    team_withdraw(stream->team);
    /* seq_cst: pairs with publish(). Either it sees the flag, or we see its item. */
    STORE(stream->is_withdrawn, true, SEQ_CST);
    if (!has_unclaimed(stream))
        return true;
    team_advertise(stream->team);
    return false;
}

static void help(void *work)
{
    skua_stream *stream = work;
    /* There is a seat for each place in the team. acquire: pairs with its last holder's release. */
    size_t index = 1;
    while (EXCHANGE(seat_at(stream, index)->taken, true, ACQUIRE))
        index = index + 1 < stream->config.max_participants ? index + 1 : 1;
    struct seat *seat = seat_at(stream, index);
    while ((map_batch(stream, seat) || !withdraw(stream)) && !team_is_called_away(stream->team))
        continue;
    STORE(seat->taken, false, RELEASE);
}

/* --- The owner --- */

static uint64_t unreleased(skua_stream *stream)
{
    return LOAD(stream->pushed, RELAXED) - stream->released; /* relaxed: our own */
}

static uint64_t oldest_end(skua_stream *stream)
{
    return LOAD(report_at(stream, stream->released)->end, SEQ_CST); /* pairs with map_batch() */
}

static void release_oldest(skua_stream *stream)
{
    if (stream->config.release)
        stream->config.release(item_at(stream, stream->released), stream->config.arg);
    stream->released++;
}

/* False if the stream has ended. A map that was told to stop may have left its item unfinished, so
 * that is checked after the report has been read. */
static bool deliver_ready(skua_stream *stream)
{
    for (uint64_t end; (end = oldest_end(stream)) > stream->released;) {
        int map_code = report_at(stream, stream->released)->code;
        prefetch(stream, stream->released, end);
        for (; stream->released < end; release_oldest(stream)) {
            if (has_ended(stream))
                return false;
            int code = stream->released + 1 == end ? map_code : 0;
            if (code == 0)
                code =
                    stream->config.deliver(item_at(stream, stream->released), stream->config.arg);
            if (code != 0)
                end_with(stream, SKUA_FAILED, code);
        }
    }
    return !has_ended(stream);
}

/* An end needs no wake-up of its own: the oldest batch is then cut short, and reported. */
static bool needs_owner(const void *team)
{
    skua_stream *stream = ((const struct team *)team)->work;
    return oldest_end(stream) > stream->released || stop_is_raised(&stream->stop);
}

static void map_or_wait(void *work)
{
    skua_stream *stream = work;
    struct team *team = stream->team;
    if (!map_batch(stream, seat_at(stream, 0)))
        wait_helping(team->scope.waiter, (struct claim){team, scope_depth(&team->scope)},
                     needs_owner, stream->deadline);
}

/* Deliver and help until at most `most` items are left, or the stream has ended. */
static skua_status work_down_to(skua_stream *stream, uint64_t most)
{
    struct lane *lane = stream->team->scope.waiter;
    while (deliver_ready(stream)) {
        if (unreleased(stream) <= most)
            return SKUA_OK;
        struct lane *previous = lane_switch(lane);
        lane_run_in(lane, &stream->team->scope, map_or_wait, stream);
        lane_switch(previous);
    }
    end_with(stream, SKUA_STOPPED, 0); /* if nothing else has ended it */
    return (skua_status)(LOAD(stream->outcome, RELAXED) >> 32);
}

static void stand_down(void *work)
{
    withdraw(work);
}

/* Once it has ended. */
static void release_the_rest(skua_stream *stream)
{
    static const int64_t never = NEVER;
    team_finish(stream->team, stand_down, &never);
    while (unreleased(stream) > 0)
        release_oldest(stream);
}

static void publish(skua_stream *stream, void *item)
{
    uint64_t number = LOAD(stream->pushed, RELAXED); /* relaxed: our own */
    if (stream->config.item_size > 0)
        memcpy(place_at(stream, number), item, stream->config.item_size);
    else
        *(void **)place_at(stream, number) = item;
    /* seq_cst, all three: pair with claim_batch() and withdraw(). */
    STORE(stream->pushed, number + 1, SEQ_CST);
    if (LOAD(stream->is_withdrawn, SEQ_CST)) {
        STORE(stream->is_withdrawn, false, SEQ_CST);
        team_advertise(stream->team);
    }
}

/* After SKUA_OK the caller must clear `in_call`. */
static skua_status begin_call(skua_stream *stream)
{
    if (stream && stop_is_within(this_thread.stop, &stream->stop))
        return SKUA_DEADLOCK;
    if (!stream || stream->owner != &this_thread)
        return SKUA_INVALID;
    if (stream->in_call)
        return SKUA_DEADLOCK;
    stream->in_call = true;
    return SKUA_OK;
}

skua_status skua_stream_push(skua_stream *stream, void *item)
{
    if (stream && !item && stream->config.item_size > 0)
        return SKUA_INVALID;
    skua_status status = begin_call(stream);
    if (status != SKUA_OK)
        return status;
    status = work_down_to(stream, stream->config.window - 1);
    if (status == SKUA_OK)
        publish(stream, item);
    stream->in_call = false;
    return status;
}

skua_status skua_stream_flush(skua_stream *stream, int *code)
{
    if (code)
        *code = 0;
    skua_status status = begin_call(stream);
    if (status != SKUA_OK)
        return status;
    status = work_down_to(stream, 0);
    if (status != SKUA_OK)
        release_the_rest(stream);
    if (status != SKUA_OK && code)
        *code = (int)(uint32_t)LOAD(stream->outcome, RELAXED);
    stream->in_call = false;
    return status;
}

void skua_stream_cancel(skua_stream *stream)
{
    if (stream)
        end_with(stream, SKUA_CANCELLED, 0);
}

static void free_stream(skua_stream *stream)
{
    free(stream->items);
    free(stream->reports);
    free(stream->seats);
    free(stream);
}

void skua_stream_destroy(skua_stream *stream)
{
    if (!stream)
        return;
    skua_status status = begin_call(stream);
    assert(status == SKUA_OK && "skua_stream_destroy: only the creator may, not from a callback");
    (void)status;
    skua_stream_cancel(stream);
    release_the_rest(stream);
    for (size_t i = 0; stream->config.release_scratch && i < stream->config.max_participants; i++)
        if (seat_at(stream, i)->has_mapped)
            stream->config.release_scratch(seat_at(stream, i)->scratch, stream->config.arg);

    struct lane *lane = stream->team->scope.waiter;
    team_close(stream->team);
    visit_drop(lane);
    free_stream(stream);
}

/* `count` things of `size` bytes and a `header`, each on a multiple of `alignment`, or NULL. */
static void *allocate(size_t count, size_t header, size_t size, size_t alignment, size_t *stride)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    *stride = (header + size + alignment - 1) / alignment * alignment;
    return count <= PTRDIFF_MAX / *stride ? memory_lines(count * *stride) : NULL;
}

static bool lay_out(skua_stream *stream, struct sched *sched)
{
    skua_stream_config *config = &stream->config;
    size_t members = loop_participants(
        sched, &(skua_loop_options){.max_participants = config->max_participants});
    config->max_participants = members;
    if (config->window == SKUA_AUTO)
        config->window = WINDOW_PER_PARTICIPANT * members;
    size_t longest = config->window / (BATCHES_PER_PARTICIPANT * members);
    stream->pace.longest = longest < UINT16_MAX ? (uint32_t)longest + (longest == 0) : UINT16_MAX;

    size_t report_stride;
    size_t item_size = config->item_size > 0 ? config->item_size : sizeof(void *);
    stream->items =
        allocate(config->window, 0, item_size, alignof(max_align_t), &stream->item_stride);
    stream->reports = allocate(config->window, 0, sizeof(struct report), 1, &report_stride);
    stream->seats = allocate(members, sizeof(struct seat), config->scratch_size, CACHE_LINE,
                             &stream->seat_stride);
    for (size_t i = 0; stream->seats && i < members; i++)
        seat_at(stream, i)->batch_size = 1;
    return stream->items && stream->reports && stream->seats;
}

skua_stream *stream_create(struct sched *sched, const skua_stream_config *config)
{
    skua_stream *stream = memory_lines(sizeof *stream);
    if (!stream)
        return NULL;
    stream->config = *config;
    struct lane *lane = lay_out(stream, sched) ? visit_hold(sched) : NULL;
    struct team *team =
        lane ? team_open(lane, stream->config.max_participants - 1, 0, help, stream) : NULL;
    if (!team) {
        if (lane)
            visit_drop(lane);
        free_stream(stream);
        return NULL;
    }
    stream->team = team;
    stream->owner = &this_thread;
    stream->deadline = deadline_after(config->timeout_ns);
    stream->stop.outer = team->scope.context.stop;
    team->scope.context.stop = &stream->stop;
    STORE(stream->is_withdrawn, true, RELAXED); /* relaxed: not shared yet */
    return stream;
}
