#include "openmp/doacross.h"

#include "openmp/abi.h"
#include "openmp/fatal.h"
#include "os/inlining.h"
#include "sync/tuning.h"

#include <stdarg.h>
#include <string.h>

size_t doacross_plan(struct member *member, const struct loop_request *request)
{
    struct member_loop *loop = &member->workshares.loop;
    struct doacross *nest = &loop->doacross;
    /* A power of two saves each wait a division. */
    uint64_t wanted = least(loop->chunks, (size_t)member->size * DOACROSS_WINDOW);
    *nest = (struct doacross){.window = 1, .depth = request->depth, .inner = 1};
    while (nest->window < wanted)
        nest->window *= 2;
    bool overflows = false;
    for (unsigned level = 1; level < nest->depth && loop->chunks > 0; level++)
        overflows |= __builtin_mul_overflow(nest->inner, request->counts[level], &nest->inner);
    if (nest->inner > 0 && (overflows || loop->iterations.count > UINT64_MAX / nest->inner))
        fatal("a doacross loop nest has more than 2^64 iterations");
    size_t counts_size = nest->depth * sizeof *nest->counts;
    return nest->window * sizeof *nest->progress + (counts_size / CACHE_LINE + 1) * CACHE_LINE;
}

/* The compiler's array is gone by the first wait, so the memory has a copy. */
void doacross_place(struct doacross *nest, void *memory, const loop_value *counts)
{
    nest->progress = memory;
    nest->counts = (uint64_t *)(void *)(nest->progress + nest->window);
    if (counts)
        memcpy(nest->counts, counts, nest->depth * sizeof *counts);
}

static uint64_t position_of_chunk(const struct member_loop *loop, uint64_t chunk)
{
    return loop_iterations_before(loop, chunk) * loop->doacross.inner;
}

static struct gang_count *progress_of(const struct doacross *nest, uint64_t chunk)
{
    return &nest->progress[chunk & (nest->window - 1)];
}

/* Until a chunk has done all before `position`, or never will. Returns how far it has come. */
static uint64_t await_chunk(struct member *member, uint64_t chunk, uint64_t position)
{
    struct gang_count *count = progress_of(&member->workshares.loop.doacross, chunk);
    uint64_t reached = LOAD(count->value, ACQUIRE); /* pairs with gang_count_raise() */
    if (reached >= position)
        return reached;
    struct count_wait wait = {count, position, true, loop_call_off(member, chunk)};
    return gang_count_await(member->thread, &wait);
}

/* A chunk whose member has left a cancelled region might have waited for any earlier one. So each
 * other member's last chunk before it stands in for it. */
static uint64_t await_progress(struct member *member, uint64_t chunk, uint64_t position)
{
    uint64_t reached = await_chunk(member, chunk, position);
    if (reached < position)
        for (uint64_t end = chunk; end > 0 && chunk - end < member->size - 1; end--)
            await_chunk(member, end - 1, position_of_chunk(&member->workshares.loop, end));
    return reached;
}

void doacross_begin_chunk(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    struct doacross *nest = &loop->doacross;
    uint64_t chunk = loop->held.first;
    if (chunk >= nest->window)
        await_progress(member, chunk - nest->window,
                       position_of_chunk(loop, chunk - nest->window + 1));
    nest->own = progress_of(nest, chunk);
    nest->positions.first = position_of_chunk(loop, chunk);
    nest->positions.end = position_of_chunk(loop, chunk + 1);
}

/* Once it has reached the chunk's end, the count is another chunk's. */
static void post(struct member *member, uint64_t position)
{
    struct doacross *nest = &member->workshares.loop.doacross;
    if (!nest->own)
        return;
    gang_count_raise(member->thread, nest->own, position, true);
    if (position == nest->positions.end)
        nest->own = NULL;
}

void doacross_end_chunk(struct member *member)
{
    post(member, member->workshares.loop.doacross.positions.end);
}

/* `indices` count from 0 in each loop. */
EXPORTED void GOMP_doacross_post(const loop_value *indices)
{
    struct member *member = this_member;
    const struct doacross *nest = &member->workshares.loop.doacross;
    if (member->workshares.loop.ordering != DOACROSS)
        return;
    uint64_t position = indices[0];
    for (unsigned level = 1; level < nest->depth; level++)
        position = position * nest->counts[level] + indices[level];
    post(member, position + 1);
}

static NOT_INLINED void await_iteration(struct member *member, uint64_t outer, uint64_t position)
{
    struct member_loop *loop = &member->workshares.loop;
    uint64_t chunk = loop_chunk_of(loop, outer);
    uint64_t reached = await_progress(member, chunk, position + 1);
    loop->doacross.known_done = (struct units){position_of_chunk(loop, chunk),
                                               least(reached, position_of_chunk(loop, chunk + 1))};
}

/* Those before the window had ended before their counts were used again. */
static NOT_INLINED void await_all_earlier(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    struct doacross *nest = &loop->doacross;
    if (nest->known_done.first == 0 && nest->known_done.end == nest->positions.first)
        return;
    uint64_t own = loop->held.first;
    for (uint64_t chunk = own - least(own, nest->window - 1); chunk < own; chunk++)
        await_progress(member, chunk, position_of_chunk(loop, chunk + 1));
    nest->known_done = (struct units){0, nest->positions.first};
}

/* The compiler has checked that the iteration exists, and it should be an earlier one. But GCC 12
 * gives `i - 1` as `i + 0xffffffff` if i is an unsigned int. Waiting for all is then safe. */
EXPORTED void GOMP_doacross_wait(uint64_t outer, ...)
{
    struct member *member = this_member;
    const struct doacross *nest = &member->workshares.loop.doacross;
    if (member->workshares.loop.ordering != DOACROSS)
        return;
    uint64_t position = outer;
    va_list indices;
    va_start(indices, outer);
    for (unsigned level = 1; level < nest->depth; level++)
        position = position * nest->counts[level] + va_arg(indices, uint64_t);
    va_end(indices);
    if (position >= nest->positions.end)
        await_all_earlier(member);
    else if (position < nest->positions.first &&
             (position < nest->known_done.first || position >= nest->known_done.end))
        await_iteration(member, outer, position);
}

EXPORTED_ALIAS(GOMP_doacross_ull_post, GOMP_doacross_post);
EXPORTED_ALIAS(GOMP_doacross_ull_wait, GOMP_doacross_wait);
