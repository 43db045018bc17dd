#include "openmp/loop.h"

#include "openmp/doacross.h"
#include "openmp/fatal.h"
#include "openmp/ordered.h"
#include "openmp/task.h"
#include "openmp/workshare.h"
#include "os/cache.h"

#include <string.h>

/* --- Beginning --- */

static uint64_t kind_of(struct schedule schedule)
{
    return schedule.kind & ~(uint64_t)SCHEDULE_MONOTONIC;
}

static struct schedule resolve(struct schedule schedule, const struct icvs *icvs)
{
    if (kind_of(schedule) != SCHEDULE_RUNTIME)
        return schedule;
    schedule.kind = (schedule.kind & SCHEDULE_MONOTONIC) | icvs->schedule;
    schedule.chunk = icvs->chunk > 0 ? (uint64_t)icvs->chunk : 0;
    return kind_of(schedule) > SCHEDULE_GUIDED ? (struct schedule){SCHEDULE_STATIC, 0} : schedule;
}

static enum dealing dealing_for(struct schedule schedule, enum ordering ordering)
{
    if (kind_of(schedule) == SCHEDULE_STATIC)
        return DEALT_IN_TURN;
    if (ordering == UNORDERED && !(schedule.kind & SCHEDULE_MONOTONIC))
        return STOLEN;
    /* A doacross wait must tell from an iteration alone where its progress is kept. */
    return kind_of(schedule) == SCHEDULE_GUIDED && ordering != DOACROSS ? DRAWN_IN_PARTS
                                                                        : DRAWN_SINGLY;
}

static void cut_into_chunks(struct member_loop *loop, uint64_t chunk_size, uint32_t members)
{
    uint64_t count = loop->iterations.count;
    if (chunk_size == 0 && loop->dealing == DEALT_IN_TURN) { /* as the compiler would */
        loop->chunks = least(count, members);
        loop->chunk_size = count / members;
        loop->longer_chunks = count % members;
    } else {
        loop->chunks = chunk_size <= 1 || count == 0 ? count : (count - 1) / chunk_size + 1;
        loop->chunk_size = chunk_size > 0 ? chunk_size : 1;
        loop->longer_chunks = 0;
    }
    loop->stride = loop->chunk_size * loop->iterations.step;
}

static void provide_memory(struct member *member, const struct loop_request *request)
{
    struct member_loop *loop = &member->workshares.loop;
    size_t ours = loop->ordering == DOACROSS ? doacross_plan(member, request) : 0;
    loop->memory = member->size > 1 ? workshare_await(member, &loop->shared->memory) : NULL;
    bool is_first = !loop->memory;
    if (is_first)
        loop->memory = lines_or_die(1, ours + (request->memory ? (size_t)*request->memory : 0));
    if (loop->ordering == DOACROSS)
        doacross_place(&loop->doacross, loop->memory, is_first ? request->counts : NULL);
    if (is_first && member->size > 1)
        workshare_publish(member, &loop->shared->memory, loop->memory);
    if (request->memory)
        *request->memory = (char *)loop->memory + ours;
}

/* OpenMP requires the same bounds and schedule of all members. Programs that race on a bound, or
 * set the schedule on one thread, still work on other runtimes. So the first member's hold for all.
 */
static void agree(struct member *member, struct schedule *schedule)
{
    struct iterations *own = &member->workshares.loop.iterations;
    struct workshare *shared = member->workshares.loop.shared;
    cache_claim(shared);
    const struct loop_terms *terms = workshare_await(member, &shared->published);
    if (!terms) {
        shared->terms = (struct loop_terms){own->start, own->count, *schedule};
        workshare_publish(member, &shared->published, &shared->terms);
        return;
    }
    *schedule = terms->schedule;
    if (own->start != terms->start || own->count != terms->count)
        *own = (struct iterations){terms->start, own->step, terms->start + terms->count * own->step,
                                   terms->count};
}

static void begin(struct member *member, const struct loop_request *request, bool is_agreed)
{
    struct member_loop *loop = &member->workshares.loop;
    if (loop->dealing != NO_LOOP)
        fatal("a worksharing construct is inside another, with no parallel region between them");
    struct schedule schedule = {SCHEDULE_STATIC, 0};
    loop->iterations = request->iterations;
    if (member->size > 1) {
        schedule = resolve(request->schedule, &member->task->icvs);
        loop->ordering = member->thread ? request->ordering : UNORDERED; /* in a forked child */
        loop->shared = workshare_enter(member);
        if (!is_agreed)
            agree(member, &schedule);
    }
    loop->dealing = dealing_for(schedule, loop->ordering);
    loop->is_static = loop->dealing == DEALT_IN_TURN;
    loop->next_chunk = member->index;
    loop->drawn = (struct parts){0, 0};
    cut_into_chunks(loop, schedule.chunk, member->size);
    if (loop->dealing == STOLEN)
        gang_loop_join(&loop->taker, &loop->shared->loop, workshare_shares(member), member->index,
                       member->size, loop->chunks, kind_of(schedule) == SCHEDULE_GUIDED);
    if (request->memory || loop->ordering == DOACROSS)
        provide_memory(member, request);
    if (request->reductions)
        tasks_begin_workshare_reductions(member, request->reductions);
}

bool loop_start(const struct loop_request *request, loop_value *first, loop_value *end)
{
    struct member *member = member_current();
    begin(member, request, !first);
    return !first || loop_next_slowly(member, first, end);
}

struct region *loop_prepare_region(unsigned num_threads, unsigned flags,
                                   struct iterations iterations, struct schedule schedule)
{
    struct region *region = region_prepare(num_threads, flags);
    struct region_workshares *shared = &region->workshares;
    if (memcmp(&shared->combined, &iterations, sizeof iterations) != 0 ||
        memcmp(&shared->combined_schedule, &schedule, sizeof schedule) != 0) {
        shared->combined = iterations;
        shared->combined_schedule = schedule;
    }
    return region;
}

static void begin_combined(struct member *member)
{
    const struct region_workshares *shared = &member->region->workshares;
    struct loop_request request = {shared->combined, .schedule = shared->combined_schedule};
    begin(member, &request, true);
}

/* --- Chunks --- */

static struct units one_chunk(const struct member_loop *loop, uint64_t chunk)
{
    return (struct units){chunk, chunk + (chunk < loop->chunks)};
}

static struct units take_chunks(struct member_loop *loop, uint32_t members)
{
    if (loop->dealing == STOLEN)
        return gang_loop_take(&loop->taker);
    if (loop->dealing == DRAWN_SINGLY) /* relaxed: the front publishes nothing */
        return one_chunk(loop, FETCH_ADD(loop->shared->loop.front, 1, RELAXED));
    if (loop->dealing == DRAWN_IN_PARTS)
        return gang_loop_draw_parts(&loop->shared->loop, &loop->drawn, loop->chunks, members, 1);
    if (loop->dealing == DEALT_NOTHING)
        return (struct units){0};
    loop->next_chunk += members;
    return one_chunk(loop, loop->next_chunk - members);
}

static void pass_on_held(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    if (loop->held.first == loop->held.end)
        return;
    if (loop->ordering == ORDERED)
        ordered_end_chunks(member);
    else
        doacross_end_chunk(member);
    loop->held.first = loop->held.end;
}

/* The value after the last iteration may not fit the loop's type, so the last chunk has the bound.
 */
static uint64_t value_at(const struct member_loop *loop, uint64_t chunk)
{
    const struct iterations *all = &loop->iterations;
    return chunk == loop->chunks ? all->end
                                 : all->start + loop_iterations_before(loop, chunk) * all->step;
}

bool loop_next_slowly(struct member *member, loop_value *first, loop_value *end)
{
    struct member_loop *loop = &member->workshares.loop;
    if (loop->dealing == NO_LOOP)
        begin_combined(member);
    pass_on_held(member);
    struct units chunks = take_chunks(loop, member->size);
    if (chunks.first == chunks.end || chunks.end == loop->chunks)
        loop->dealing = DEALT_NOTHING;
    if (chunks.first == chunks.end)
        return false;
    if (loop->ordering != UNORDERED) {
        loop->held = chunks;
        if (loop->ordering == ORDERED)
            ordered_begin_chunks(loop);
        else
            doacross_begin_chunk(member);
    }
    *first = value_at(loop, chunks.first);
    *end = value_at(loop, chunks.end);
    return true;
}

/* --- Leaving --- */

static void release_memory(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    if (member->size == 1) {
        free(loop->memory);
    } else if (FETCH_ADD(loop->shared->departures, 1, ACQ_REL) + 1 == member->size) {
        /* acq_rel: pairs with itself, so that all have done with the memory. */
        STORE(loop->shared->memory, NULL, RELAXED);
        free(loop->memory);
    }
    loop->memory = NULL;
}

struct member *loop_leave(void)
{
    struct member *member = this_member;
    struct member_loop *loop = &member->workshares.loop;
    if (loop->dealing == STOLEN) /* it has been cancelled */
        gang_loop_abandon(&loop->taker);
    pass_on_held(member);
    if (loop->memory)
        release_memory(member);
    member->workshares.sections = (struct units){0};
    loop->dealing = NO_LOOP;
    loop->ordering = UNORDERED;
    return member;
}
