#include "openmp/ordered.h"

#include "openmp/abi.h"
#include "openmp/loop.h"

void ordered_begin_chunks(struct member_loop *loop)
{
    loop->has_turn = false;
    loop->ordered_regions = loop_iterations_before(loop, loop->held.end) -
                            loop_iterations_before(loop, loop->held.first);
}

/* The turn skips the chunks of members that have left a cancelled region. */
static void await_turn(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    struct gang_count *turn = &loop->shared->turn;
    if (loop->has_turn)
        return;
    /* acquire: pairs with gang_count_raise(). */
    for (uint64_t chunk = loop->held.first; LOAD(turn->value, ACQUIRE) < chunk; chunk--) {
        struct count_wait wait = {turn, chunk, false, loop_call_off(member, chunk - 1)};
        if (gang_count_await(member->thread, &wait) >= chunk)
            break;
    }
    loop->has_turn = true;
}

void ordered_end_chunks(struct member *member)
{
    struct member_loop *loop = &member->workshares.loop;
    await_turn(member);
    gang_count_raise(member->thread, &loop->shared->turn, loop->held.end, false);
    loop->held.first = loop->held.end;
}

static bool holds_ordered_chunks(const struct member *member)
{
    return member && member->workshares.loop.ordering == ORDERED &&
           member->workshares.loop.held.first != member->workshares.loop.held.end;
}

EXPORTED void GOMP_ordered_start(void)
{
    if (holds_ordered_chunks(this_member))
        await_turn(this_member);
}

/* An iteration has at most one. So once each has had its own, the rest of the body need not keep
 * the next chunk waiting. */
EXPORTED void GOMP_ordered_end(void)
{
    if (holds_ordered_chunks(this_member) && --this_member->workshares.loop.ordered_regions == 0)
        ordered_end_chunks(this_member);
}
